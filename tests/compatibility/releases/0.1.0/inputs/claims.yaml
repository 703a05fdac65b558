version: 1
types:
  door: [front, back]
state:
  open[door]: bool
  locked[door]: bool
  keys: int
actions:
  unlock: {params: {d: door}, pre: ["locked[d]", keys > 0], effect: ["not locked[d]", keys -= 1]}
  push: {params: {d: door}, pre: "not locked[d]", effect: "open[d]"}
init: {locked: true, keys: 2}
goal: open[front]
soft_goals:
  a draught: {goal: "open[back]", worth: 1.5}
ranges:
  keys: [2, 3]
  open[back]: [false]
properties:
  no debts: keys >= 0
  shut if locked: {always: "all(not open[d] for d in door if locked[d])", description: Plainly.}
  a key is used: {at_end: keys < 3}
  unlocked first: {for: {d: door}, first: (unlock d), then: (push d)}
  never stuck: {no_dead_ends: true}
scenarios:
  the draught is not worth it: {cost: 3.5, steps: [(unlock front), (push front)]}
  no key: {init: {keys: 0}, solvable: false}
  the back: {goal: "open[back]", allowed: (unlock back), forbidden: (push back)}
