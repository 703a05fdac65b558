description: >
  Has a plan at once, but a proof would have to visit 2^40 states: no estimate sees that switches
  flip in pairs, so that only `give_up` can turn on an odd number of them.
types:
  switch: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
    25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40]
state:
  lit[switch]: bool
  may_give_up: bool
actions:
  flip:
    params: {a: switch, b: switch}
    pre: a != b
    effect:
      - lit[a] = not lit[a]
      - lit[b] = not lit[b]
  give_up:
    pre: may_give_up
    effect: {for: {s: switch}, do: "lit[s] = true"}
    cost: 1000
init:
  may_give_up: true
goal: all(lit[s] for s in switch)
