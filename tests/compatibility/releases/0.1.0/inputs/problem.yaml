# Every feature of format version 1. Later releases must read this file as they do today.
$schema: goap.schema.json
version: 1
name: deliveries
description: Carry parcels between towns without running dry.
include: fleet.yaml
types:
  town: {csv: towns.csv, column: name}
  parcel: [letter, crate]
  floor: [1, 2]
  switch: [on, off]
objects:
  truck: [lorry]
state:
  at[vehicle]: town
  waits[parcel]: town
  aboard[parcel, vehicle]: bool
  delivered[parcel]: bool
  road[town, town]: bool
  km[town, town]: number
  toll[town, town]: int
  weight[parcel]: number
  for_floor[parcel]: floor
  fuel: {type: number, description: Litres in the shared tank.}
  beacon: switch
  trips: int
  signed off: bool
derived:
  load[v in vehicle]: sum(weight[p] for p in parcel if aboard[p, v])
  "reach[from: town, to: town]": road[from, to] or any(road[from, t] and reach[t, to] for t in town)
  heaviest: max(weight[p] for p in parcel)
  idle:
    params: {v: vehicle}
    value: not any(aboard[p, v] for p in parcel)
    description: Carries nothing.
actions:
  drive:
    description: Take a road.
    params: {v: vehicle, from: town, to: town}
    pre:
      - at[v] == from != to
      - road[from, to]
    effect:
      - at[v] = to
      - fuel -= km[from, to] / 10
      - trips += 1
      - if: v in truck
        do: {beacon: on}
    cost: km[from, to] + (toll[from, to] if v not in van else 0)
  load: &handling
    params: {p: parcel, v: vehicle}
    pre:
      waits[p]: at[v]
      delivered[p]: false
    effect: aboard[p, v]
    cost: 0.1
  unload:
    <<: *handling
    params: {v: vehicle}
    pre: ["at[v] in [Köln, 'Bad Ems']", "not idle[v]"]
    effect:
      for: {p: parcel}
      if: aboard[p, v]
      do:
        - not aboard[p, v]
        - delivered[p] = for_floor[p] == 1 or v == 'van-1'
  sign:
    pre: all(delivered[p] for p in parcel)
    effect: [signed off, fuel *= 0.5, trips %= 2]
    cost: min(abs(-trips), 7 // 2)
constraints:
  never dry: 0 <= fuel <= 50
  payload:
    description: A van takes the heaviest parcel and little else.
    always: all(load[v] <= heaviest + 1 for v in van)
init:
  at[lorry]: Bonn
  at: Aachen
  waits: {letter: Aachen, crate: Aachen}
  road:
    - [Aachen, Bonn]
    - [Bonn, Köln]
    - [Köln, Bad Ems]
  km: {csv: km.csv, columns: [from, to], value: km, decimal: ",", delimiter: ";"}
  toll: {csv: toll.csv, layout: matrix, default: 0}
  weight: [[letter, 0.02], [crate, 40]]
  for_floor: {default: 1, crate: 2}
  fuel: 30
  beacon: off
  trips: 0
goal:
  signed off: true
  reach[Aachen, 'Bad Ems']: true
