"""What a model reads to use the tools. Clients show it no docs, and cut long descriptions short."""

PLAN = """\
Find the cheapest sequence of actions that reaches a goal and never breaks a constraint. Give a \
domain as `file`, or write one as `text`, whose description shows how. Nothing is executed.

`status` is `optimal` (proven cheapest), `feasible` (a plan; none costs less than `lower_bound`), \
`unsolvable` (proven; `why` has what conflicts and what would fix it) or `unknown` (a limit came \
first, which proves nothing). `steps` is the plan, checked by an independent verifier, and `cost` \
its total."""

VERIFY = """\
Check a plan against its domain, or a schedule against its shop, whoever made it. Give the domain \
or shop as for `plan` or `schedule`, and `steps` or `plan_file`.

The answer has `valid` and `cost`. If it is not valid, `explanation` and `failure` give the first \
thing wrong: the `step` (from 1; 0 is the initial state), the `condition` or `constraint` that is \
false, and the `values` that it read."""

EXPLAIN = """\
Say why a problem has no plan, what each step of a plan is for, or what holds up a shop's orders. \
Give the domain or shop as for `plan` or `schedule`. It is solved first, and the answer is that \
tool's; or give `steps` or `plan_file`, and the answer is that of `verify`.

`why` is added. With no plan it has the `conflict` (goals and constraints that are impossible \
together), the `chain` down to what is missing, and `fixes`, each with the plan that it allows. \
With a plan it has `links` (step `source` makes a `change` that step `target` needs; steps count \
from 1, and null is the goal) and `swaps` (neighbours that could change places). With a schedule \
it has `delays`. For a domain you may also ask `why_not` and `plans`."""

SCHEDULE = """\
Schedule a shop: put the steps of its orders on machines and crews, within shifts, changeovers \
and deadlines. Give it as `file`, or write one as `text`, whose description shows how.

`status` is `optimal` (proven best), `feasible` (a schedule; none costs less than `lower_bound`), \
`unsolvable` (proven; `explanation` names the orders that collide) or `unknown` (a limit came \
first). `steps` have a `job`, `step`, `machine`, `start` and `end`, and have been checked. \
`measures`, `orders` and `machines` sum them up. Unless it proves a schedule best, it uses all of \
its time."""

DOMAIN = """\
In place of `file`: a domain as YAML, JSON or PDDL. For example:

```yaml
types:
  town: [Depot, Ashby]
  parcel: [books, piano]
state:  # each is bool, int, number or a type
  van_at: town
  km[town, town]: number
  weight[parcel]: int
  aboard[parcel]: bool
  delivered[parcel]: bool
actions:
  drive:
    params: {to: town}
    pre: van_at != to
    effect: van_at = to
    cost: km[van_at, to]  # by default 1
  load:
    params: {p: parcel}
    pre: van_at == Depot and not delivered[p]
    effect: aboard[p] = true
  deliver:
    params: {p: parcel}
    pre:  # all must hold
      - aboard[p]
      - van_at == Ashby
    effect:
      - not aboard[p]
      - delivered[p]
constraints:  # hold in every state
  payload: sum(weight[p] for p in parcel if aboard[p]) <= 300
init:  # plain values; booleans start false, and all else that is read must be set
  van_at: Depot
  km: 12  # every entry
  km[Ashby, Depot]: 10
  weight: {books: 40, piano: 280}
goal: all(delivered[p] for p in parcel)
```

Only `actions` and `goal` are required; without `state`, it is inferred from `init` and the \
effects. Expressions look like Python but are not run: and, or, not, comparisons, `x in [a, b]`, \
+ - * / // %, min, max, abs, `a if c else b`, and all, any, sum, min or max over a type. Quote \
names that are not identifiers, as in `at == 'Bad Ems'`. Effects (=, +=, -=) happen at once, and \
read the state before the action. A conditional one is \
`{for: {p: parcel}, if: "aboard[p]", do: "delivered[p] = true"}`. Inside YAML's [] or {}, put an \
expression that has brackets or commas in double quotes. Also: `derived: {name: expression}`, \
`soft_goals: {name: {goal: expression, worth: 20}}`, `unknown: [entry]` with `sets: entry` on \
the action that finds it out, constraints on order such as \
`{for: {p: parcel}, only: (deliver p), after: (load p)}` (also never, at_most_once, eventually; \
of steps or conditions), `include: file`, and in `init` \
`km: {csv: file}`."""

SHOP = """\
In place of `file`: a shop as YAML or JSON. For example:

```yaml
start: 2027-01-04 08:00  # without it, times are plain minutes and there are no shifts
objective: tardiness then makespan
orders:  # `due` is soft and `deadline` hard; also release, weight
  - {order: A, product: shaft, quantity: 10, due: 2027-01-04 12:00}
  - {order: B, product: gear, quantity: 4, deadline: 2027-01-05 16:00}
routings:  # steps run in order; rows with the same product and step are alternatives
  - {product: shaft, step: 1, machine: lathe, minutes_per_unit: 6}
  - {product: shaft, step: 2, machine: mill, minutes_per_unit: 3, crew: fitter}
  - {product: gear, step: 1, machine: lathe, minutes_per_unit: 15}
resources:  # if any is listed, all must be; no calendar means always open
  - {resource: lathe, calendar: days}
  - {resource: mill}
  - {resource: fitter, capacity: 2}
shifts:
  - {calendar: days, days: Mon-Fri, from: "08:00", to: "16:00"}
downtime:
  - {resource: mill, from: 2027-01-04 13:00, to: 2027-01-04 14:00}
changeovers:  # between products
  - {machine: lathe, from: "*", to: "*", minutes: 20}
```

Only `orders` and `routings` are required. The objective is makespan (the default), tardiness, \
late_orders, flow_time, changeover_time or earliness; a sum such as \
`tardiness + 0.5 * changeover_time`; or several, ranked with `then`. A routing may also have \
`wait_after_minutes`, `pausable: no`, and `after` (the steps that it follows). Other tables are \
`pins` (order, step, machine, start) and `precedences` (order, after_order, lag_minutes). \
Any table may be `{csv: file}`.

A plant may need these optional columns and tables too:
- routings: `setup_minutes` and `fixed_minutes` (for each lot), `family` (for changeovers and \
batches), `transfer_quantity` (the next step starts once so many pieces are done), \
`max_wait_minutes` (until the next step), `holds` with `until_step` (a resource stays taken), and \
`load_per_unit` (in a batch).
- resources: `efficiency` (0.8), `batch_size` (lots share a cycle), and `groups` (names by which a \
routing asks for any member).
- shifts: `capacity` (how many of a pool), and a date as `days` (overtime). downtime: `amount`.
- orders: `status` (cancelled and finished ones are left out), and `early_weight`.
- precedences: `kind` (such as start-start), and `max_lag_minutes`.
- `progress` (order, step, quantity_done, machine, status: done or running).
- `materials` (product, step, item, uses, yields; per unit), and `stock` (item, quantity, \
available). A finished order adds its product to the stock."""
