"""The compiled core: states, successors, heuristics and the searches over them."""
