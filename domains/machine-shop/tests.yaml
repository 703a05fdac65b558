# goap test domains/machine-shop
shop: .

ranges:
  duration: [0.8, 1.5]
  release: [0, 480]
  breakdown: [0, 480]

properties:
  hardened parts cool for four hours: >
    all(start_on[o, grinder] >= end_on[o, oven] + 240 for o in order if uses[o, oven])
  all but bushings are measured last: >
    all(uses[o, cmm] and end_on[o, cmm] == finish[o] for o in order if product_of[o] != bushing)
  the deadlines survive a bad day: {no_dead_ends: true}

scenarios:
  well under going by due date: {at_most: 100000}
  a lathe is down for a day:
    changes: down lathe-2 = 2027-01-05
    solvable: true
  a gear cannot be made in one morning:
    changes: deadline SO-2041 = 2027-01-04 12:00
    solvable: false
