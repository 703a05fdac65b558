"""Pattern databases over mutex groups, under saturated cost partitioning."""
