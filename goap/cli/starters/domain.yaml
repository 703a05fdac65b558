# A starter domain: carry parcels between towns. Change it into your own.
version: 1
description: Deliver each parcel, in the fewest kilometres.

# The kinds of thing, and the things of each kind.
types:
  town: [Depot, Ashby, Brill]
  parcel: [books, piano]

# What can be true or be counted. Each entry is a bool, an int, a number or one of a type.
state:
  van_at: town
  km[town, town]: number
  weight[parcel]: number
  lies_in[parcel]: town
  aboard[parcel]: bool

# What can be done: when (pre), what it changes (effect), and at what cost (by default 1).
actions:
  drive:
    params: {to: town}
    pre: van_at != to
    effect: van_at = to
    cost: km[van_at, to]
  load:
    params: {p: parcel}
    pre:
      - not aboard[p]
      - lies_in[p] == van_at
    effect: aboard[p]
  unload:
    params: {p: parcel}
    pre: aboard[p]
    effect:
      - not aboard[p]
      - lies_in[p] = van_at

# What must hold after every step. No plan breaks these, whatever it would save.
constraints:
  payload: sum(weight[p] for p in parcel if aboard[p]) <= 300

init:
  van_at: Depot
  km:
    Depot: {Ashby: 12, Brill: 20}
    Ashby: {Depot: 12, Brill: 9}
    Brill: {Depot: 20, Ashby: 9}
  weight: {books: 40, piano: 280}
  lies_in: Depot

goal:
  - lies_in[books] == Ashby
  - lies_in[piano] == Brill
  - not any(aboard[p] for p in parcel)

# What `goap test` checks.
properties:
  never stuck: {no_dead_ends: true}
scenarios:
  two trips: {cost: 48}
  one trip with a lighter piano: {init: {"weight[piano]": 200}, cost: 25}
