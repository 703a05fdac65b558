# two jobs
2 2
0 3 1 2
1 1 0 4
