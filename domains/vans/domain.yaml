# goap plan domains/vans/town.yaml --time-limit 5
name: vans
description: >
  Vans leave a depot and serve every customer within its hours, over the fewest kilometres. The
  streets form a grid, a kilometre takes a minute, and each van's day begins at minute 0.

types:
  place: [depot]

state:
  x[place]: int
  y[place]: int
  crates[place]: int
  opens[place]: int
  closes[place]: int
  at: {type: place, description: Where the van is whose round is being planned.}
  clock: int
  load: int
  vans_left: int
  served[place]: bool

derived:
  km[a in place, b in place]: abs(x[a] - x[b]) + abs(y[a] - y[b])

actions:
  serve:
    params: {to: place}
    pre:
      - not served[to]
      - vans_left > 0
      - clock + km[at, to] <= closes[to]
    effect:
      - served[to]
      - load += crates[to]
      - clock = max(clock + km[at, to], opens[to]) + 10
      - at = to
    cost: km[at, to]
  drive_home:
    description: It ends one van's round, and the next van's begins.
    pre: at != depot
    effect: [at = depot, clock = 0, load = 0, vans_left -= 1]
    cost: km[at, depot]

constraints:
  payload: load <= 60
  home in time: clock + km[at, depot] <= closes[depot]

init:
  at: depot
  clock: 0
  load: 0
  served[depot]: true

goal: at == depot and all(served[p] for p in place)
