version: 2
name: every rule
start: 2027-01-04 06:00
objective: tardiness + earliness
orders:
  - {order: A, product: pin, quantity: 20, due: 2027-01-04 09:00, status: released, early_weight: 2, customer: Acme}
  - {order: B, product: tile, quantity: 4, due: 2027-01-04 08:00}
  - {order: C, product: cider, quantity: 1, due: 2027-01-04 07:00}
  - {order: D, product: pin, quantity: 5, status: cancelled}
routings:
  - {product: pin, step: 10, machine: saw, setup_minutes: 10, minutes_per_unit: 2, transfer_quantity: 5}
  - {product: pin, step: 20, machine: mills, minutes_per_unit: 4, crew: fitter, family: steel}
  - {product: tile, step: 10, machine: kiln, fixed_minutes: 150, load_per_unit: 2}
  - {product: cider, step: 10, machine: vat, fixed_minutes: 60, holds: vat, until_step: 20, max_wait_minutes: 30}
  - {product: cider, step: 20, machine: saw, fixed_minutes: 10}
resources:
  - {resource: saw, efficiency: 0.8}
  - {resource: mill 1, groups: mills, efficiency: 125%}
  - {resource: mill 2, groups: mills, set_up_for: tile}
  - {resource: kiln, batch_size: 10}
  - {resource: vat}
  - {resource: fitter, capacity: 3, calendar: days}
shifts:
  - {calendar: days, days: Mon-Fri, from: "06:00", to: "14:00"}
  - {calendar: days, days: 2027-01-09, from: "08:00", to: "12:00", capacity: 2}
downtime:
  - {resource: fitter, from: 2027-01-05, to: 2027-01-05, amount: 1}
changeovers:
  - {machine: mills, from: "*", to: steel, minutes: 15}
precedences:
  - {order: C, after_order: B, kind: start-start, lag_minutes: -10, max_lag_minutes: 45}
progress:
  - {order: A, step: 10, quantity_done: 4, machine: saw, status: running}
materials:
  - {product: tile, step: 10, item: clay, uses: 1.5}
  - {product: pin, step: 10, item: clay, yields: 0.125}
stock:
  - {item: clay, quantity: 4}
  - {item: clay, quantity: 10, available: 2027-01-04 10:00}
