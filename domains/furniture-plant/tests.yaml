# goap test domains/furniture-plant
shop: .

properties:
  glued tops are pressed within twenty minutes: >
    all(start_on[o, press] <= end_on[o, gluer] + 20 for o in order if uses[o, gluer])
  all that is sprayed is then cured: >
    all(uses[o, oven] and start_on[o, oven] >= end_on[o, booth] for o in order if uses[o, booth])

scenarios:
  the old router is down for a day:
    changes: down router-2 = 2027-01-05
    solvable: true
  a table cannot be made in one morning:
    changes: deadline SO-120 = 2027-01-04 12:00
    solvable: false
