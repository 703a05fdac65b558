name: maintenance-night
description: Patch four servers and migrate the database, within the change windows and by six.

start: 2027-01-09 22:00
deadline: "06:00"
objective: cost then makespan

types:
  server: [web1, web2, web3, web4]

state:
  serving[server]: bool
  patched[server]: bool
  backed_up: bool
  migrated: bool
  web_window: bool
  database_window: bool

resources: {engineer: 2}

timeline:
  - {at: "23:00", do: web_window}
  - {at: "00:30", do: database_window}
  - {at: "01:30", do: [not web_window, not database_window]}
  - {at: "04:00", do: database_window}
  - {at: "06:00", do: not database_window}

actions:
  patch:
    description: The server is out of service while it is patched.
    params: {s: server}
    pre: not patched[s] and serving[s]
    during: web_window
    at_start: not serving[s]
    effect: ["patched[s]", "serving[s]"]
    duration: 35
    resources: [engineer]
  back_up:
    pre: not backed_up
    effect: backed_up
    duration: 180
  snapshot:
    description: Quicker than a backup, but it is billed.
    pre: not backed_up
    effect: backed_up
    duration: 20
    cost: 10
  migrate:
    pre: backed_up and not migrated
    during: database_window
    effect: migrated
    duration: 50
    resources: [engineer]

constraints:
  capacity: sum(serving[s] for s in server) >= 3

init:
  serving: true

goal: migrated and all(patched[s] for s in server)

properties:
  one server at a time: sum(not serving[s] for s in server) <= 1
  no migration without a copy: backed_up or not migrated

scenarios:
  the backup is enough: {cost: 6}
  the first window is too short after a backup:
    forbidden: ["22:00: (back_up)", "01:00: (migrate)"]
  a snapshot fits the first window:
    allowed: ["22:00: (snapshot)", "00:30: (migrate)"]
  two servers are never patched at once:
    forbidden: ["23:00: (patch web1)", "23:10: (patch web2)"]
