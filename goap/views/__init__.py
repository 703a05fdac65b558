"""Results as people see them: in a notebook, as a page, and as sheets."""
