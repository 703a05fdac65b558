# Every key about time, as version 1 reads it.
start: 2027-03-27 23:00
timezone: Europe/Berlin
deadline: "06:00"
objective: cost then makespan
resources: {engineer: 1}
timeline:
  - {at: 120, do: window}
  - {at: "04:00", do: not window}
actions:
  back_up: {effect: saved, duration: 150, resources: [engineer]}
  migrate:
    pre: saved
    during: window
    at_start: not serving
    effect: [migrated, serving]
    duration: 45.5
    approval: true
init: {serving: true}
goal: migrated
