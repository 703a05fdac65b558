# goap plan domains/production-line.yaml
name: production-line
description: >
  Sequence batches through a press and a paint booth with a small buffer between them. The cost is
  machine minutes, so the best order is the one with the least changeover and maintenance.

types:
  batch: [b1, b2, b3, b4, b5]
  shape: [door, hood]
  colour: [white, red, black]
  stage: [blank, pressed, painted]

state:
  shape_of[batch]: shape
  colour_of[batch]: colour
  pieces[batch]: int
  flush_minutes[colour, colour]: int
  stage_of[batch]: stage
  die: {type: shape, description: What the press is set up for.}
  paint: colour
  strokes: {type: int, description: Pieces pressed since the last service.}

actions:
  change_die:
    params: {s: shape}
    pre: die != s
    effect: die = s
    cost: 35
  service_press:
    effect: strokes = 0
    cost: 20
  press:
    params: {b: batch}
    pre:
      - stage_of[b] == blank
      - die == shape_of[b]
    effect:
      - stage_of[b] = pressed
      - strokes += pieces[b]
    cost: pieces[b] * 0.25
  change_paint:
    params: {c: colour}
    pre: paint != c
    effect: paint = c
    cost: flush_minutes[paint, c]
  spray:
    params: {b: batch}
    pre:
      - stage_of[b] == pressed
      - paint == colour_of[b]
    effect: stage_of[b] = painted
    cost: pieces[b] * 0.4

constraints:
  buffer holds two batches: sum(stage_of[b] == pressed for b in batch) <= 2
  press is serviced in time: strokes <= 250

init:
  shape_of: {b1: door, b2: hood, b3: door, b4: hood, b5: door}
  colour_of: {b1: black, b2: white, b3: white, b4: red, b5: red}
  pieces: {b1: 120, b2: 80, b3: 100, b4: 60, b5: 90}
  flush_minutes:
    default: 10
    red: {white: 30}
    black: {white: 45, red: 25}
  stage_of: blank
  die: door
  paint: white
  strokes: 0

goal: all(stage_of[b] == painted for b in batch)

properties:
  pressed before painted: {for: {b: batch}, first: (press b), then: (spray b)}
  a hood needs the die changed: {first: (change_die hood), then: (press b2)}
  black needs the paint changed: {first: (change_paint black), then: (spray b1)}
  wear is never undone by work: strokes >= 0

scenarios:
  the whole day: {cost: 397.5}
  the buffer is full at two:
    init: {pieces: 10}
    forbidden: [(press b1), (press b3), (press b5)]
  a batch too large for one service: {init: {"pieces[b1]": 251}, solvable: false}
