version: 1
name: every table
start: 2027-03-26 14:00
timezone: Europe/Berlin
objective: [{tardiness: 2, late_orders: 30}, makespan]
orders:
  - {order: A, product: shaft, quantity: 10, due: 2027-03-26 20:00, weight: 2}
  - {order: B, product: gear, quantity: 4, release: 2027-03-26 15:00, deadline: 2027-03-29}
  - {order: C, product: shaft, quantity: 2.5}
routings:
  - {product: shaft, step: 10, machine: lathe, minutes_per_unit: 30, crew: {fitter: 2}}
  - {product: shaft, step: 20, machine: oven, minutes_per_unit: 12, pausable: no, wait_after_minutes: 60}
  - {product: gear, step: 10, machine: lathe, minutes_per_unit: 45, crew: fitter}
  - {product: gear, step: 10, machine: oven, minutes_per_unit: 200}
  - {product: gear, step: 20, machine: "-", minutes_per_unit: 5, crew: fitter, after: "-"}
resources:
  - {resource: lathe, calendar: late, set_up_for: gear}
  - {resource: oven, capacity: 2}
  - {resource: fitter, capacity: 2, calendar: late}
shifts:
  - {calendar: late, days: Mon-Sat, from: "14:00", to: "04:00"}
downtime:
  - {resource: lathe, from: 2027-03-26 22:00, to: 2027-03-27 20:00}
changeovers:
  - {machine: lathe, from: "*", to: "*", minutes: 20, crew: fitter}
pins:
  - {order: B, step: 10, machine: lathe}
precedences:
  - {order: C, after_order: A, lag_minutes: 15}
