"""Small random shops that use every feature, written as a user would write them."""

from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

from hypothesis import strategies as st

import goap

MEASURES = ["makespan", "tardiness", "late_orders", "flow_time", "changeover_time"]
BERLIN = ZoneInfo("Europe/Berlin")
# Just before midnight on a Sunday, and just before the clocks go forward.
STARTS = [datetime(2027, 1, 10, 23, 54, tzinfo=BERLIN), datetime(2027, 3, 28, 1, 54, tzinfo=BERLIN)]
FEATURES = [
    *("alternatives", "pools", "crews", "downtime", "shifts", "changeovers", "changeover crews"),
    *("unbroken", "waits", "graphs", "releases", "deadlines", "pins", "zero", "objectives"),
]
SHORT_DAY = 16
"""With shifts, every order has a deadline by then, so that exhaustive search can stop there."""


def shops(operations=4, without=()):
    return st.integers(0, 2**32).map(lambda seed: ShopWriter(seed, operations, without).shop())


class ShopWriter:
    measures = MEASURES

    def __init__(self, seed, operations=4, without=()):
        random = self.random = Random(seed)
        share = random.choice([0.15, 0.4, 0.7])
        self.uses = {name for name in FEATURES if random.random() < share} - set(without)
        self.operations = operations
        self.span = 3 * operations
        self.start = random.choice(STARTS) if "shifts" in self.uses else None
        self.machines = ["m1", "m2", "m3"][: random.randint(1, 3)]
        self.builder = goap.ShopBuilder(start=self.start, objective=self.objective())
        self.steps, self.patterns, self.crew_size = {}, set(), 1

    def has(self, feature, probability=0.5):
        return feature in self.uses and self.random.random() < probability

    def time(self, minute):
        if self.start is None:
            return minute
        return (self.start.astimezone(UTC) + timedelta(minutes=minute)).astimezone(BERLIN)

    def objective(self):
        if "objectives" not in self.uses:
            return "makespan"
        weights = [1, 1, 2, 0.5]
        return [
            {name: self.random.choice(weights) for name in self.random.sample(self.measures, count)}
            for count in self.random.choice([[1], [1], [2], [1, 1], [2, 1, 1]])
        ]

    def shop(self):
        random = self.random
        for name in [*self.machines, "crew"]:
            self.resource(name)
        for product in "abc":
            self.routing(product)
        left, orders = self.operations, {}
        while products := [p for p, steps in self.steps.items() if len(steps) <= left]:
            name, product = f"o{len(orders)}", random.choice(products)
            self.order(name, product)
            if orders and self.has("graphs", 0.3):
                self.builder.precedence(name, random.choice(list(orders)), lag=random.randint(0, 2))
            orders[name] = product
            left -= len(self.steps[product])
        for _ in range(random.randint(1, 5) if "changeovers" in self.uses else 0):
            self.changeover()
        return self.builder.build()

    def resource(self, name):
        random, calendar = self.random, None
        if self.has("shifts", 0.7):
            calendar, minute = name, random.randint(-3, 2)
            while minute < SHORT_DAY * self.operations // 4:
                start, end = self.time(minute), self.time(minute + random.randint(2, 7))
                self.builder.shift(name, f"{start:%a}", f"{start:%H:%M}", f"{end:%H:%M}")
                minute += random.randint(4, 9)
        set_up = random.choice("abcz") if self.has("changeovers") else None
        capacity = random.randint(2, 3) if self.has("pools") else 1
        self.builder.resource(name, capacity, calendar=calendar, set_up_for=set_up)
        self.crew_size = capacity
        while self.has("downtime", 0.45):
            start = random.randint(0, self.span * 2 // 3)
            self.builder.downtime(name, self.time(start), self.time(start + random.randint(1, 3)))

    def crew(self, feature):
        return {"crew": self.random.randint(1, self.crew_size)} if self.has(feature, 0.7) else None

    def routing(self, product):
        random = self.random
        self.steps[product] = {}
        for step in range(1, random.randint(1, 2 + self.operations // 6) + 1):
            after = [s for s in range(1, step) if random.random() < 0.5]
            after = after if self.has("graphs") else None
            count = random.randint(1, 2) if self.has("alternatives", 0.7) else 1
            machines = random.sample([*self.machines, *[None] * self.has("crews", 0.3)] * 2, count)
            self.steps[product][step] = list(dict.fromkeys(machines))
            for machine in self.steps[product][step]:
                self.builder.step(
                    product,
                    step,
                    (machine, 0 if self.has("zero", 0.25) else random.randint(1, 3)),
                    crew=self.crew("crews"),
                    after=after,
                    wait_after=random.randint(1, 2) if self.has("waits") else 0,
                    pausable=not self.has("unbroken"),
                )

    def order(self, name, product):
        random = self.random
        deadline = random.randint(3, self.span) if self.has("deadlines") else None
        if self.start:
            deadline = deadline or SHORT_DAY * self.operations // 4
        self.builder.order(
            name,
            product=product,
            release=self.time(random.randint(1, 4)) if self.has("releases") else None,
            due=self.time(random.randint(0, self.span * 2 // 3)) if random.random() < 0.8 else None,
            deadline=deadline and self.time(deadline),
            weight=random.choice([1, 1, 3, 0.5, 0]),
        )
        if self.has("pins", 0.4):
            step, machines = random.choice(list(self.steps[product].items()))
            machine = random.choice([None, *machines])
            is_timed = machine is None or random.random() < 0.6
            start = self.time(random.randint(0, self.span * 2 // 3)) if is_timed else None
            self.builder.pin(name, step, machine=machine, start=start)

    def changeover(self):
        random = self.random
        pattern = random.choice([*self.machines, "*"]), random.choice("ab**"), random.choice("bc**")
        if pattern not in self.patterns:
            self.patterns.add(pattern)
            minutes = random.choice([0, 1, 1, 2, 4])
            self.builder.changeover(*pattern, minutes, crew=self.crew("changeover crews"))
