# One day's problem for domain.yaml: its objects, initial state and goal.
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
