# One day's problem for domain.yaml: its objects, initial state and goal.
include: domain.yaml

objects:
  place: [depot, harbour, market, airport, hospital, university]
  van: [sprinter]
  parcel: {csv: parcels.csv, column: parcel}

init:
  km: {csv: roads.csv, default: 0}
  weight: {csv: parcels.csv, value: kg}
  location: {csv: parcels.csv, value: from}
  address: {csv: parcels.csv, value: to}
  has_pump: [depot, airport]
  payload: 500
  tank: 8
  fuel: 5
  litres_per_km: 0.11
  euros_per_km: 0.42
  at: depot

goal:
  - all(location[p] == address[p] for p in parcel)
  - all(at[v] == depot for v in van)

properties:
  the tank is never below empty: all(fuel[v] >= 0 for v in van)
  only the samples fit beside the engine: >
    location[engine] != sprinter
    or all(location[p] != sprinter for p in parcel if p not in [engine, samples])
  picked up before dropped off: {for: {p: parcel}, first: (pick_up p *), then: (drop_off p *)}

scenarios:
  the whole round: {cost: 46.12}
  one parcel:
    goal: location[flour] == market
    steps: [(pick_up flour sprinter), (drive sprinter depot market), (drop_off flour sprinter)]
  no direct road to the airport:
    forbidden: (drive sprinter depot airport)
  a van too small for the engine: {init: {payload: 400}, goal: "location[engine] == airport", solvable: false}
