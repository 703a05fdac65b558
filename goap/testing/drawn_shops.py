"""Draws small shops that are sure to have a schedule.

One always exists: finish any running work, wait until all downtime is over and all stock is in, and
then do the orders one at a time, in the order listed. No rule is drawn that could forbid that.
"""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias, get_args

from hypothesis import strategies as st

from goap.scheduling.formats.builder import ShopBuilder
from goap.scheduling.model.shop import Shop

Rule: TypeAlias = Literal[
    "set-up",
    "efficiency",
    "shifts",
    "partial downtime",
    "progress",
    "materials",
    "families",
    "transfers",
    "batches",
    "maximum waits",
    "lags",
    "holds",
    "groups",
    "earliness",
]

_MINUTES, _TIMES = st.integers(1, 60), st.integers(0, 240)
_START = datetime(2027, 1, 4, 6)
_MOST_PIECES = 4


@st.composite
def drawn_shops(
    draw: st.DrawFn, max_orders: int, max_machines: int, max_steps: int, plant_rules: bool
) -> Shop:
    rules = {rule for rule in get_args(Rule) if plant_rules and draw(st.booleans())}
    drawer = _ShopDrawer(draw, rules, draw(st.integers(1, max_machines)))
    for number in range(1, draw(st.integers(1, max_orders)) + 1):
        drawer.add_order(number, draw(st.integers(1, max_steps)))
    return drawer.builder.build()


class _ShopDrawer:
    """A builder with drawn resources, to which drawn orders are added."""

    def __init__(self, draw: st.DrawFn, rules: set[Rule], machines: int) -> None:
        self._draw, self._rules = draw, rules
        self._machines = [f"machine-{n}" for n in range(1, machines + 1)]
        self._has_families = False
        self._family: str | None = None
        self._is_hurried = False
        """Whether the last step had a maximum wait."""
        objectives = ["makespan", "tardiness", "flow_time"]
        objectives += ["tardiness + earliness"] if "earliness" in rules else []
        self.builder = ShopBuilder(
            start=_START if "shifts" in rules else None, objective=draw(st.sampled_from(objectives))
        )
        self._add_people()
        self._add_machines()

    def add_order(self, number: int, steps: int) -> None:
        draw, builder, name = self._draw, self.builder, f"order-{number}"
        quantity = draw(st.integers(1, _MOST_PIECES)) if self._rules else 1
        self._family, self._is_hurried = None, False
        for step in range(1, steps + 1):
            machine = self._add_step(name, step, steps)
            if number == step == 1 and self._has("progress"):
                done, status = draw(st.integers(0, quantity - 1)), "waiting"
                # Work that had to go on at once could miss a maximum wait or an item.
                if self._rules.isdisjoint(["maximum waits", "materials"]) and draw(st.booleans()):
                    status = "running"
                on = machine if status == "running" else None
                builder.progress(name, step, done, machine=on, status=status)
        release = 0 if number == 1 and "progress" in self._rules else draw(_TIMES)
        builder.order(
            name,
            quantity=quantity,
            release=self._time(release),
            due=self._time(release + draw(_TIMES)),
            weight=draw(st.integers(1, 5)),
        )
        if self._has("materials"):
            builder.material(name, draw(st.integers(1, steps)), "part", uses=1)
            builder.stock("part", quantity, available=self._time(draw(_TIMES)))
        if number > 1 and self._has("materials"):
            # The order before makes at least one piece, and nothing else takes that.
            builder.material(name, 1, f"order-{number - 1}", uses=1 / _MOST_PIECES)
        if number > 1 and self._has("lags"):
            kinds = ["finish-start", "start-start", "finish-finish", "start-finish"]
            kind: Any = draw(st.sampled_from(kinds))
            builder.precedence(
                name, f"order-{number - 1}", kind=kind, lag=draw(st.integers(-9, 60))
            )

    def _has(self, rule: Rule) -> bool:
        return rule in self._rules and self._draw(st.booleans())

    def _time(self, minute: int) -> datetime | int:
        return _START + timedelta(minutes=minute) if "shifts" in self._rules else minute

    def _add_downtime(self, resource: str, amount: int | None = None) -> None:
        start = self._draw(_TIMES)
        end = start + self._draw(_MINUTES)
        self.builder.downtime(resource, self._time(start), self._time(end), amount=amount)

    def _add_people(self) -> None:
        builder, rules = self.builder, self._rules
        calendar = "operators" if "shifts" in rules else None
        builder.resource("operator", self._draw(st.integers(1, 2)), calendar=calendar)
        if calendar:
            builder.shift(calendar, "Mon-Fri", "06:00", "08:00")
            builder.shift(calendar, "Mon-Fri", "08:00", "00:00", capacity=1)
            builder.shift(calendar, "2027-01-05", "00:00", "02:00")
        if "partial downtime" in rules:
            self._add_downtime("operator", amount=1)
        for number in (1, 2) if "groups" in rules else ():
            builder.resource(f"fitter-{number}", groups="fitters")

    def _add_machines(self) -> None:
        draw, builder = self._draw, self.builder
        for machine in self._machines:
            efficiency = draw(st.sampled_from([0.8, 1.25])) if self._has("efficiency") else None
            builder.resource(machine, efficiency=efficiency)
            if draw(st.booleans()):
                builder.changeover(machine, "*", "*", draw(_MINUTES))
            if draw(st.booleans()):
                self._add_downtime(machine)
        if "batches" in self._rules:
            builder.resource("oven", batch_size=draw(st.integers(_MOST_PIECES, 2 * _MOST_PIECES)))
        if "holds" in self._rules:
            builder.resource("fixture")

    def _add_step(self, product: str, step: int, steps: int) -> str:
        """Returns one of its machines."""
        draw, options = self._draw, dict[str, Any]()
        # A maximum wait leaves no time for a changeover, nor to wait for the operator's shift.
        crews: list[str | None] = [None, *(["fitters"] if "groups" in self._rules else [])]
        crews += [] if self._is_hurried and "shifts" in self._rules else ["operator"]
        if step == 1 or "maximum waits" not in self._rules:
            self._family = (
                draw(st.sampled_from(["light", "dark"])) if self._has("families") else None
            )
        self._is_hurried = step < steps and self._has("maximum waits")
        if self._is_hurried:
            options["max_wait"] = draw(st.integers(0, 60))
        if step == 1 < steps and self._has("holds"):
            options |= {"holds": "fixture", "until_step": draw(st.integers(2, steps))}
        elif self._has("batches"):
            self.builder.step(
                product, step, ("oven", 0), fixed=draw(_MINUTES), family="fired", **options
            )
            return "oven"
        ways: Any = draw(
            st.dictionaries(st.sampled_from(self._machines), _MINUTES, min_size=1, max_size=2)
        )
        if self._has("set-up"):
            options |= {"setup": draw(_MINUTES), "fixed": draw(st.integers(0, 30))}
        if step < steps and self._has("transfers"):
            options["transfer_quantity"] = draw(st.integers(1, 2))
        if self._family:
            options["family"] = self._family
            if not self._has_families:
                self.builder.changeover(next(iter(ways)), options["family"], "*", draw(_MINUTES))
            self._has_families = True
        self.builder.step(product, step, ways, crew=draw(st.sampled_from(crews)), **options)
        return str(next(iter(ways)))
