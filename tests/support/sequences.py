"""Small random problems of ordering: rounds with windows and loads, and queues with due dates."""

from contextlib import suppress

import goap
from tests.support.brute_force import StateSpace, TooManyStatesError
from tests.support.random_domains import Case

CLOCKS = [
    "clock = max(clock + km[at, j], opens[j]) + 1",
    "clock += km[at, j]",
    "clock = min(clock + km[at, j], 9)",
    "clock = abs(clock - km[at, j])",
    "clock += 2 - km[at, j]",
]
CONDITIONS = [
    "clock + km[at, j] <= closes[j]",
    "clock <= closes[j]",
    "clock >= opens[j] or load > 2",
    "load + size[j] <= 6",
    "load >= size[j] - 1",
    "clock != opens[j]",
    "clock * load < 3 * closes[j]",
    "not after[j] or done[j0]",
]
COSTS = [
    "km[at, j]",
    "km[at, j] + 0.5",
    "size[j] * max(0, clock - opens[j])",
    "max(0, closes[j] - clock)",
    "1 if clock > opens[j] else 3",
    "load",
]


def sequence_case(random):
    while True:
        with suppress(TooManyStatesError):
            problem = _sequence(random, random.randint(3, 4))
            space = StateSpace(problem, limit=500)
            return Case(problem, space, space.distances(problem.goal), "")


def _sequence(random, count):
    jobs = [f"j{n}" for n in range(count)]
    builder = goap.Builder("sequence").type("job", ["base", *jobs]).state("at", "job")
    builder.state("clock", "number").state("load", "int").state("km[job, job]", "number")
    builder.state("done[job]", "bool").state("after[job]", "bool")
    for name, most in ("opens", 6), ("closes", 16), ("size", 3):
        builder.state(f"{name}[job]", "int").init({name: 0})
        builder.init({(name, job): random.randint(most // 3, most) for job in jobs})
    pairs = [(a, b) for a in ["base", *jobs] for b in ["base", *jobs]]
    builder.init({("km", *pair): random.choice([1, 1.5, 2, 3, 5]) for pair in pairs})
    builder.init({"at": "base", "clock": 0, "load": 0, "done[base]": True, "after[j1]": True})
    effects = ["done[j]", random.choice(CLOCKS), "load += size[j]"]
    effects += random.choice([["at = j"], ["at = j"], []])
    if random.random() < 0.15:
        effects.append({"if": "clock > 5", "do": "done[j0]"})
    pre = ["not done[j]", *random.sample(CONDITIONS, random.randint(0, 2))]
    builder.action("do", params={"j": "job"}, pre=pre, effect=effects, cost=random.choice(COSTS))
    if random.random() < 0.5:
        resets = ["at = base", *random.sample(["clock = 0", "load = 0"], random.randint(1, 2))]
        builder.action("go_back", pre="at != base", effect=resets, cost="km[at, base]")
    if random.random() < 0.4:
        builder.constraint("rule", random.choice(["load <= 7", "clock + km[at, base] <= 15"]))
    return builder.goal(
        ["all(done[j] for j in job)", random.choice(["true", "true", "clock > 7"])]
    ).build()


def round_on_a_line(customers, random):
    """Customers on a line either side of the depot, so that the best round is known by heart."""
    places = {f"c{n}": random.choice([-1, 1]) * random.randint(1, 99) for n in range(customers)}
    places["depot"] = 0
    builder = goap.Builder("vans").type("place", list(places)).state("at", "place")
    builder.state("load", "int").state("served[place]", "bool").state("km[place, place]", "int")
    builder.action(
        "serve",
        params={"to": "place"},
        pre=["not served[to]", f"load < {customers}"],
        effect=["at = to", "served[to]", "load += 1"],
        cost="km[at, to]",
    )
    builder.action(
        "go_home", pre="at != depot", effect=["at = depot", "load = 0"], cost="km[at, depot]"
    )
    builder.init({("km", a, b): abs(x - y) for a, x in places.items() for b, y in places.items()})
    builder.init({"at": "depot", "load": 0, "served[depot]": True})
    problem = builder.goal("at == depot and all(served[p] for p in place)").build()
    return problem, 2 * (max(places.values()) - min(places.values()))
