# Eighty made-up customers. notebooks/9-delivery-rounds.ipynb draws their rounds.
include: domain.yaml

objects:
  place: {csv: customers.csv, column: customer}

init:
  x: {csv: customers.csv, value: x, default: 0}
  y: {csv: customers.csv, value: y, default: 0}
  crates: {csv: customers.csv, value: crates, default: 0}
  opens: {csv: customers.csv, value: opens, default: 0}
  closes: {csv: customers.csv, value: closes, default: 480}
  vans_left: 12
