"""Shows problems, plans, results and runs: as blocks, then in a notebook or on one HTML page."""
