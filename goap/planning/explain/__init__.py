"""Why a problem has no plan, what a plan's steps are for, and what other plans exist."""
