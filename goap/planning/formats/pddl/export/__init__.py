"""The stages of `to_pddl`: compile the model down to what PDDL has, then print that."""
