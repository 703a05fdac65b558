"""Lower bounds on the first level of a task's objective, each from a relaxation."""
