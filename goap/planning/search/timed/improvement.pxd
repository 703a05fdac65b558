from libc.stdint cimport int64_t


# Ranks are compared in this order. `energy` is a smooth blend of them, for annealing.
cdef struct Score:
    int64_t lateness
    double first, second
    int64_t makespan
    double energy
