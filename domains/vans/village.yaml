# Three customers, few enough for `goap test` to try every round.
include: domain.yaml

objects:
  place: [bakery, inn, school]

init:
  x: {depot: 0, bakery: 4, inn: 6, school: -3}
  y: {depot: 0, bakery: 0, inn: 2, school: 1}
  crates: {depot: 0, bakery: 30, inn: 25, school: 20}
  opens: {depot: 0, bakery: 0, inn: 60, school: 0}
  closes: {depot: 85, bakery: 30, inn: 70, school: 80}
  vans_left: 2

properties:
  no more vans than there are: vans_left >= 0

scenarios:
  two vans: {cost: 24}
  one van cannot carry it all: {init: {vans_left: 1}, solvable: false}
  the bakery has closed once the inn is served:
    forbidden: [(serve inn), (serve bakery)]
