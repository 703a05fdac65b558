"""The verifiers of timed problems, which replay a plan's starts and ends in order of time."""
