# goap plan domains/rolling-upgrade.yaml
name: rolling-upgrade
description: >
  Move a service to a new release without dropping below its serving capacity, and without running
  the new code against the old database schema.

types:
  replica: [web1, web2, web3, web4]
  zone: [east, west]
  release: [v1, v2]

state:
  zone_of[replica]: zone
  capacity[replica]: {type: int, description: Requests a second that the replica can serve.}
  demand: int
  serving[replica]: bool
  runs[replica]: release
  checked[replica]: {type: bool, description: It has passed its health check since it changed.}
  backed_up: bool
  migrated: bool

actions:
  back_up:
    description: Snapshot the database.
    effect: backed_up = true
    cost: 10
  migrate:
    description: Apply the schema change, which v1 tolerates and v2 needs.
    pre: backed_up
    effect: migrated = true
    cost: 4
  drain:
    params: {r: replica}
    pre: serving[r]
    effect: serving[r] = false
  upgrade:
    params: {r: replica}
    pre:
      - not serving[r]
      - runs[r] == v1
    effect:
      - runs[r] = v2
      - checked[r] = false
    cost: 5
  health_check:
    params: {r: replica}
    pre: not checked[r]
    effect: checked[r] = true
    cost: 2
  restore:
    params: {r: replica}
    pre:
      - not serving[r]
      - checked[r]
    effect: serving[r] = true

constraints:
  enough capacity: sum(capacity[r] for r in replica if serving[r]) >= demand
  every zone is up: all(any(serving[r] for r in replica if zone_of[r] == z) for z in zone)
  schema first: migrated or all(runs[r] == v1 for r in replica)

init:
  zone_of: {web1: east, web2: east, web3: west, web4: west}
  capacity: 100
  capacity[web1]: 200
  demand: 300
  serving: true
  checked: true
  runs: v1

goal: all(serving[r] and runs[r] == v2 for r in replica)

# From here on it is for `goap test`: what the rules above are meant to bring about.
properties:
  a serving replica is healthy: all(checked[r] for r in replica if serving[r])
  never more than half are out: sum(serving[r] for r in replica) >= 2
  backup before migration: {first: back_up, then: migrate}
  migration before any upgrade: {first: migrate, then: upgrade}
  drained before upgraded: {for: {r: replica}, first: (drain r), then: (upgrade r)}
  it can always be finished: {no_dead_ends: true}

scenarios:
  the whole upgrade: {cost: 50}
  peak demand leaves no room for web1: {init: {demand: 400}, solvable: false}
  the east zone stays up:
    init: {demand: 100}
    forbidden: [(drain web1), (drain web2)]
  no second upgrade:
    forbidden: [(back_up), (migrate), (drain web1), (upgrade web1), (upgrade web1)]
