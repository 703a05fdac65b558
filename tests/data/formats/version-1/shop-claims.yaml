version: 1
shop: shop.yaml
ranges: {duration: [0.5, 1], release: [0, 0], breakdown: [0, 0]}
properties:
  nothing starts early: all(start[o] >= release[o] for o in order)
  there is a way: {no_dead_ends: true}
scenarios:
  as it is: {solvable: true}
  no worse: {changes: objective = makespan, at_most: 100000}
