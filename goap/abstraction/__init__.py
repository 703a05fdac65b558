"""Pattern databases, and the sharing of costs among them: an estimate that is worth preparing."""
