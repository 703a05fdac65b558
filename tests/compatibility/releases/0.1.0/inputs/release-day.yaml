# goap plan domains/release-day.yaml
name: release-day
description: >
  With durations, a plan gets times: steps run side by side wherever no order of them could break a
  precondition or a constraint. Minutes.

types:
  replica: [web1, web2, web3, web4]

resources:
  engineer: 2

state:
  serving[replica]: bool
  upgraded[replica]: bool
  built: bool
  backed_up: bool
  old_tables: bool

actions:
  build:
    effect: built
    duration: 12
  back_up:
    pre: old_tables
    effect: backed_up
    duration: 45
  drain:
    params: {r: replica}
    pre: serving[r]
    effect: not serving[r]
    duration: 2
  upgrade:
    params: {r: replica}
    pre:
      - built
      - not serving[r]
    effect: upgraded[r]
    duration: 10
    resources: [engineer, r]
  restore:
    params: {r: replica}
    pre: upgraded[r]
    effect: serving[r]
    duration: 1
  drop_old_tables:
    pre: all(upgraded[r] for r in replica)
    effect: not old_tables
    duration: 3
    resources: engineer

constraints:
  capacity: sum(serving[r] for r in replica) >= 2

init:
  serving: true
  old_tables: true

goal:
  - backed_up
  - not old_tables
  - all(serving[r] for r in replica)

properties:
  built before upgraded: {first: build, then: upgrade}
  old code always has its tables: old_tables or all(upgraded[r] for r in replica)
  two replicas always serve: sum(serving[r] for r in replica) >= 2

scenarios:
  the whole release: {cost: 15}
  too late to back up: {init: {old_tables: false}, solvable: false}
