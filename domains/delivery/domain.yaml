# goap plan domains/delivery/domain.yaml domains/delivery/monday.yaml
name: delivery
description: Route vans that have a payload limit and a fuel tank. Costs are in euros.

types:
  spot:
  place: {extends: spot}
  van: {extends: spot}
  parcel:

state:
  km[place, place]: {type: number, description: The length of the direct road; 0 if there is none.}
  has_pump[place]: bool
  weight[parcel]: number
  address[parcel]: place
  payload[van]: number
  tank[van]: number
  litres_per_km[van]: number
  euros_per_km[van]: number
  at[van]: place
  fuel[van]: number
  location[parcel]: {type: spot, description: A place or the van that carries it.}

derived:
  load[v in van]: sum(weight[p] for p in parcel if location[p] == v)

actions:
  drive:
    params: {v: van, from: place, to: place}
    pre:
      - at[v] == from
      - km[from, to] > 0
      - fuel[v] >= km[from, to] * litres_per_km[v]
    effect:
      - at[v] = to
      - fuel[v] -= km[from, to] * litres_per_km[v]
    cost: km[from, to] * euros_per_km[v]
  refuel:
    params: {v: van}
    pre: has_pump[at[v]]
    effect: fuel[v] = tank[v]
    cost: 5
  pick_up:
    params: {p: parcel, v: van}
    pre: location[p] == at[v]
    effect: location[p] = v
    cost: 0.5
  drop_off:
    params: {p: parcel, v: van}
    pre:
      - location[p] == v
      - at[v] == address[p]
    effect: location[p] = address[p]
    cost: 0.5

constraints:
  payload limit: all(load[v] <= payload[v] for v in van)
