"""What planning and scheduling share: results, errors, limits, numbers, the meter, threads."""
