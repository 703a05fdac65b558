"""Small random shops that use the rules of a plant too, alone and mixed."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

from hypothesis import strategies as st

import goap
from goap.core.frozen import FrozenDict
from goap.scheduling.model.shop import Receipt
from tests.support.random_shops import MEASURES, SHORT_DAY, STARTS, ShopWriter

PLANT_RULES = [
    *("set-up", "dated shifts", "varying capacity", "progress", "stock", "families", "cleaning"),
    *("transfer lots", "batches", "maximum waits", "time lags", "holds", "groups", "earliness"),
]
NEEDS = {
    "dated shifts": ["shifts"],
    "varying capacity": ["pools", "crews"],
    "families": ["changeovers"],
    "cleaning": ["changeovers"],
}
KINDS = ["finish-start", "start-start", "finish-finish", "start-finish"]


def plants(operations=4, rule=None):
    return st.integers(0, 2**32).map(lambda seed: plant_writer(seed, operations, rule).built)


def with_materials_by_mode(shop, random):
    """As multi-mode projects have them. The tables cannot say this."""
    operations = {
        key: operation._replace(
            modes=tuple(
                m._replace(materials=(("fuel", random.randint(0, 3)),)) for m in operation.modes
            )
        )
        for key, operation in shop.operations.items()
    }
    receipts = (Receipt("fuel", random.randint(1, 4), time) for time in (0, random.randint(0, 5)))
    return replace(shop, operations=FrozenDict(operations), stock=(*shop.stock, *receipts))


def plant_writer(seed, operations=4, rule=None, without=()):
    """One whose shop loads. Some pairs of rules are refused, and those are drawn again."""
    for attempt in count():
        writer = PlantWriter(seed + (attempt << 32), operations, rule, without)
        with suppress(goap.InputError):
            writer.built = writer.shop()
            return writer
    return None


class PlantWriter(ShopWriter):
    measures = (*MEASURES, "earliness")

    def __init__(self, seed, operations=4, rule=None, without=()):
        """With a `rule`, that is the only one of a plant's that it uses."""
        super().__init__(seed, operations, without)
        random = self.random
        share = random.choice([0.1, 0.25, 0.5])
        rules = [rule] if rule else [name for name in PLANT_RULES if random.random() < share]
        self.uses |= {*(rules or [random.choice(PLANT_RULES)])} - {*without}
        self.uses |= {need for name in self.uses for need in NEEDS.get(name, ())} - {*without}
        self.measures = [*MEASURES, *["earliness"] * ("earliness" in self.uses)]
        self.start = STARTS[seed % 2] if "shifts" in self.uses else None
        objective = self.objective()
        if self.has("earliness", 0.7):
            objective = {"earliness": 1, random.choice(["tardiness", "makespan"]): 1}
        self.builder = goap.ShopBuilder(start=self.start, objective=objective)
        self.orders, self.ovens = {}, set()

    def maybe(self, feature, *values, probability=0.5):
        return self.random.choice(values) if self.has(feature, probability) else None

    def shop(self):
        random = self.random
        for name in [*self.machines, "crew", *["mate"] * ("groups" in self.uses)]:
            self.resource(name)
        if "holds" in self.uses:
            self.resource("jig")
        for product in "abc":
            self.routing(product)
        left = self.operations
        while products := [p for p, steps in self.steps.items() if len(steps) <= left]:
            name, product = f"o{len(self.orders)}", random.choice(products)
            self.order(name, product)
            if self.orders and self.has("graphs", 0.3):
                self.builder.precedence(
                    name, random.choice([*self.orders]), lag=random.randint(0, 2)
                )
            self.orders[name] = product
            left -= len(self.steps[product])
        for _ in range(random.randint(1, 3) if "time lags" in self.uses else 0):
            self.time_lag()
        for _ in range(random.randint(1, 5) if "changeovers" in self.uses else 0):
            self.changeover()
        for _ in range(random.randint(1, 4) if "stock" in self.uses else 0):
            self.material()
        return self.builder.build()

    def resource(self, name):
        random, calendar = self.random, None
        capacity = random.randint(2, 3) if self.has("pools", 0.6) else 1
        if self.has("shifts", 0.7):
            calendar, minute, is_dated = name, random.randint(-3, 2), self.has("dated shifts", 0.4)
            while minute < SHORT_DAY * self.operations // 4:
                start, end = self.time(minute), self.time(minute + random.randint(2, 7))
                days = (
                    f"{start:%Y-%m-%d}" if is_dated or self.has("dated shifts") else f"{start:%a}"
                )
                some = self.maybe("varying capacity", *range(1, capacity + 1))
                self.builder.shift(name, days, f"{start:%H:%M}", f"{end:%H:%M}", capacity=some)
                minute += random.randint(4, 9)
        is_machine = name in self.machines
        size = self.maybe("batches", 3, 4, 6, probability=0.7) if is_machine else None
        self.ovens |= {name} if size else set()
        self.builder.resource(
            name,
            capacity,
            calendar=calendar,
            set_up_for=random.choice("abcz") if self.has("changeovers") else None,
            efficiency=self.maybe("set-up", 0.8, "150%", 2) if is_machine else None,
            batch_size=size,
            groups=self.maybe("groups", "any" if is_machine else "hands", probability=1)
            if name != "jig"
            else None,
        )
        self.crew_size = capacity if name == "crew" else self.crew_size
        while self.has("downtime", 0.45) or (capacity > 1 and self.has("varying capacity", 0.4)):
            start = random.randint(0, self.span * 2 // 3)
            times = self.time(start), self.time(start + random.randint(1, 4))
            some = self.maybe("varying capacity", *range(1, capacity + 1), probability=0.9)
            self.builder.downtime(name, *times, amount=some)

    def crew(self, feature):
        if "groups" in self.uses and self.random.random() < 0.5:
            return {"hands": self.random.choice([1, 1, 2])}
        return super().crew(feature)

    def routing(self, product):
        random = self.random
        self.steps[product] = {}
        is_chained = self.uses & {"transfer lots", "maximum waits", "holds", "progress"}
        last = random.choice([1, 2, 2, 3]) if is_chained else random.randint(1, 2)
        for step in range(1, last + 1):
            after = [s for s in range(1, step) if random.random() < 0.5]
            choices = [*self.machines, *[None] * self.has("crews", 0.3)]
            machines = random.sample(choices * 2, 2 if self.has("alternatives", 0.5) else 1)
            machines = ["any"] if self.has("groups", 0.3) else list(dict.fromkeys(machines))
            self.steps[product][step] = [m for m in machines if m != "any"] or self.machines
            shared = {
                "after": after if self.has("graphs", 0.3) else None,
                "family": self.maybe("families", *"xy", probability=0.8)
                or self.maybe("batches", "x", "x", "y", probability=0.8),
                "transfer_quantity": self.maybe("transfer lots", 1, 1, 2, probability=0.8),
                "max_wait": self.maybe("maximum waits", 0, 0, 1, 3, probability=0.7),
            }
            until = self.maybe("holds", *range(step, last + 1), last)
            for machine in machines:
                held = until and random.choice(
                    [machine or "jig", machine or "jig", "jig", "m1", None]
                )
                self.builder.step(
                    product,
                    step,
                    (machine, 0 if self.has("zero", 0.25) else random.choice([0.5, 1, 1, 1.5])),
                    crew=self.crew("crews"),
                    wait_after=random.randint(1, 2) if self.has("waits") else 0,
                    pausable=not self.has("unbroken"),
                    setup=self.maybe("set-up", 1, 0.5),
                    fixed=self.maybe("set-up", 1) or self.maybe("batches", 1, 2),
                    holds=held,
                    until_step=held and until,
                    load_per_unit=self.maybe("batches", 0.5, 1),
                    **shared,
                )

    def order(self, name, product):
        random = self.random
        deadline = random.randint(3, self.span) if self.has("deadlines") else None
        if self.start:
            deadline = deadline or SHORT_DAY * self.operations // 4
        quantity = random.choice([2, 3, 3] if "transfer lots" in self.uses else [1, 2, 2, 3])
        self.builder.order(
            name,
            product=product,
            quantity=quantity,
            release=self.time(random.randint(1, 4)) if self.has("releases") else None,
            due=self.time(random.randint(0, self.span * 5 // 6)) if random.random() < 0.8 else None,
            deadline=deadline and self.time(deadline),
            weight=random.choice([1, 1, 3, 0.5, 0]),
            early_weight=self.maybe("earliness", 2, 0.5, 0),
        )
        if self.has("pins", 0.3):
            step, machines = random.choice(list(self.steps[product].items()))
            machine = random.choice([None, *machines])
            is_timed = machine is None or random.random() < 0.6
            start = self.time(random.randint(0, self.span * 2 // 3)) if is_timed else None
            self.builder.pin(name, step, machine=machine, start=start)
        for step, machines in (
            self.steps[product].items() if name not in ("rush", "cancelled") else ()
        ):
            if self.has("progress", 0.35):
                status, machine = (
                    random.choice(["running", "running", None]),
                    random.choice(machines),
                )
                done = random.randint(0, quantity)
                self.builder.progress(name, step, done, machine=machine or "-", status=status)

    def time_lag(self):
        random = self.random
        orders = [random.choice([*self.orders]) for _ in range(2)]
        step, after_step = (random.choice([None, *self.steps[self.orders[o]]]) for o in orders)
        lag = random.choice([0, 0, 1, 2, -1, -3, -6])
        most = random.choice([None, None, lag, lag + 1, lag + 4])
        ends = {"step": step, "after_step": after_step}
        self.builder.precedence(*orders, **ends, lag=lag, kind=random.choice(KINDS), max_lag=most)

    def changeover(self):
        random, names = self.random, "xy" * ("families" in self.uses)
        before, after = random.choice("ab**" + names), random.choice("bc**" + names)
        before, after = (
            (random.choice("abc" + names),) * 2 if self.has("cleaning") else (before, after)
        )
        machines = [*self.machines, "*", *["any"] * ("groups" in self.uses)]
        pattern = random.choice(machines), before, after
        if pattern not in self.patterns:
            self.patterns.add(pattern)
            minutes = random.choice([0, 1, 1, 2, 3])
            self.builder.changeover(*pattern, minutes, crew=self.crew("changeover crews"))

    def material(self):
        random = self.random
        product, item = (
            random.choice([*self.orders.values()]),
            random.choice(["bolt", "bolt", *"abc"]),
        )
        uses, yields = random.choice([(1, None), (1, None), (0.5, None), (None, 1), (1, 1), (1, 2)])
        step = random.choice([*self.steps[product]])
        self.builder.material(product, step, item, uses=uses, yields=yields)
        for _ in range(random.choice([0, 1, 2, 2])):
            available = random.choice([None, self.time(random.randint(1, self.span // 2))])
            self.builder.stock(item, random.randint(1, 3), available=available)
