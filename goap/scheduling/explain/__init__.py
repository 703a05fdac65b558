"""Why a shop has no schedule, and what held each order up."""
