"""Finds the earliest finish of a new order that harms no other, and the price of an earlier one.

Each other order that has a due date gets a limit: that date, or its present finish if that is
later. Both questions are then ordinary shops. In the first, the limits are deadlines, and the only
tardiness is the new order's, counted from time 0. In the second, the new order has the deadline,
and the limits are the due dates. So the solver's bounds and proofs carry over as they are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from goap.core.deadlines import Deadline
from goap.core.display import Source
from goap.core.errors import InternalError
from goap.core.frozen import FrozenDict
from goap.core.numbers import format_number, to_plain
from goap.core.options import Options
from goap.core.result import Status
from goap.core.schedule import Row
from goap.scheduling.explain.relaxations import relaxed_to
from goap.scheduling.explain.report import report
from goap.scheduling.explain.shortages import shortages
from goap.scheduling.features.support import supports
from goap.scheduling.features.usage import features_of
from goap.scheduling.formats.additions import with_last_order_due
from goap.scheduling.formats.settings import MOST_LEVELS
from goap.scheduling.model.shop import Job, Measure, Pin, Shop, Slot
from goap.scheduling.questions.answers import Promise, changed_orders
from goap.scheduling.questions.study import GRACE_SECONDS, SECONDS_PER_OPERATION, take_turn
from goap.scheduling.solving.improving import remarks
from goap.scheduling.solving.solver import ShopSolver
from goap.scheduling.solving.warm_starts import Previous, WarmStart, slots_of, with_changes
from goap.scheduling.validate.bookings import BrokenRuleError
from goap.scheduling.validate.schedule import Checked, check_schedule, is_moved

_BASELINE_SHARE, _GAPS_SHARE = 0.3, 0.1
"""Of the time that is left."""
_CHECKS = 3
"""The answer's schedule is checked, reported and written out."""
_TURN_SECONDS = 0.2
_MOST_GAPS_SECONDS = 1
_PLACES_IN_QUEUE = 6
_MOST_NAMED = 3


def find_promise(
    shop: Shop,
    larger: Shop,
    order: str,
    wanted: int | None,
    previous: Previous,
    deadline: Deadline,
    options: Options,
) -> Promise:
    """`larger` is the shop with the new `order` as its last."""
    asked: dict[str, Any] = {"order": order}
    asked["wanted"] = None if wanted is None else shop.clock.moment(wanted)

    def refusal(status: Status, text: str) -> Promise:
        verdict = None if wanted is None else status
        return Promise(status=status, explanation=text, wanted_status=verdict, **asked)

    if lacking := list(shortages(larger)):
        return refusal("unsolvable", f"order {order} cannot be made: {'; '.join(lacking)}")
    situated = previous.situate(shop)
    start = previous.start_for(situated)
    if (baseline := start.checked) is None:
        limit = replace(options, time_limit=deadline.left + GRACE_SECONDS)
        solver = ShopSolver(situated, limit, start)
        take_turn(solver, deadline.left * _BASELINE_SHARE)
        while solver.cost is None and deadline.left and not solver.is_over:
            take_turn(solver, _TURN_SECONDS)
        if (baseline := solver.best()) is None:
            result = solver.result()
            text = f"even without order {order}, there is no schedule: {result.explanation}"
            return refusal(result.status, text)
    enquiry = _Enquiry(larger, order, previous, baseline, deadline, options)
    answer = enquiry.answer(wanted)
    said = [answer.explanation, *remarks(shop, situated, start)]
    return replace(answer, explanation="; ".join(said), **asked)


class _Enquiry:
    """The searches for one new order, against one valid schedule of the other orders."""

    def __init__(
        self,
        shop: Shop,
        order: str,
        previous: Previous,
        baseline: Checked,
        deadline: Deadline,
        options: Options,
    ) -> None:
        self._unsituated, self._shop, self._order = shop, previous.situate(shop), order
        self._baseline, self._old_slots, self._options = baseline, slots_of(baseline), options
        reserve = _CHECKS * SECONDS_PER_OPERATION * len(shop.operations)
        self._deadline = Deadline(max(0, deadline.left - reserve))
        self._now = self._shop.rescheduling.now if self._shop.rescheduling else 0
        self._limits = {
            name: max(job.due, baseline.finishes[name])
            for name, job in baseline.shop.jobs.items()
            if job.due is not None
        }
        self._finish: int | None = None
        self._slots: Sequence[Slot] = ()
        self._finds: list[tuple[int, Sequence[Slot]]] = []
        """Each harmless finish that was the earliest so far, with its schedule."""
        self._bound = self._now
        self._obstacle: str | None = None
        """Why it is proven that there is no harmless finish."""

    def answer(self, wanted: int | None) -> Promise:
        self._find_earliest(wanted)
        wanted_status: Status | None = None
        why_not, slots = "", self._slots
        if wanted is not None and self._finish is not None and self._finish <= wanted:
            wanted_status = "optimal"
            # The date is all that was asked for, so nothing need move to beat it.
            slots = next(slots for finish, slots in self._finds if finish <= wanted)
        elif wanted is not None:
            wanted_status, why_not, rushed = self._rush(wanted)
            slots = rushed or slots
        is_kept = wanted_status in ("optimal", "feasible")
        due = wanted if is_kept else self._finish

        found: dict[str, Any] = {}
        rows: list[Row] = []
        moves = 0
        if due is not None:
            shop, checked = self._checked(slots, due)
            rows = [r for r in changed_orders(self._baseline, checked) if r["change"] != "new"]
            self._confirm(checked, is_earliest=slots is self._slots)
            moves = sum(is_moved(old, checked.bookings[old.key].slot) for old in self._old_slots)
            plan = report(with_changes(checked, WarmStart(self._old_slots)))
            found = {"shop": shop, "plan": replace(plan, _source=Source(checked.shop))}
        harmed = [row for row in rows if row["added_minutes_late"] > 0]
        price = sum(
            row["added_minutes_late"] * self._shop.jobs[row["order"]].weight for row in harmed
        )
        status, text = self._verdict()
        said = [text]
        if wanted is not None:
            why_not = why_not or "; ".join(self._price(harmed, format_number(price), wanted_status))
            said.append(f"{self._shop.clock.text(wanted)} {why_not}")
        if due is not None and wanted is not None and not is_kept:
            said.append("the schedule is for the earliest date")
        if due is not None:
            steps = "step moves" if moves == 1 else "steps move"
            said.append(f"{moves:,} other {steps}" if moves else "no other step moves")
        moment = self._shop.clock.moment
        return Promise(
            status=status,
            explanation="; ".join(said),
            order=self._order,
            earliest=None if self._finish is None else moment(self._finish),
            lower_bound=None if status == "unsolvable" else moment(self._bound),
            wanted_status=wanted_status,
            added_tardiness=to_plain(price) if is_kept else None,
            _rows=rows,
            **found,
        )

    def _find_earliest(self, wanted: int | None) -> None:
        deadline, shop = self._deadline, self._harmless_shop()
        in_gaps = self._solver(self._with_others_pinned(shop), self._old_slots, GRACE_SECONDS)
        self._search(in_gaps, Deadline(min(deadline.left * _GAPS_SHARE, _MOST_GAPS_SECONDS)))
        self._take(in_gaps)
        if alone := self._alone(shop):
            self._bound = max(self._bound, int(alone.lower_bound or 0))
        if self._finish == self._bound:
            return
        is_early_enough = wanted is None or (self._finish is not None and self._finish <= wanted)
        part = deadline.part(1 if is_early_enough else 0.5)
        if self._finish is not None and not part.left:
            return
        grace = GRACE_SECONDS if self._finish is None else 0
        free = self._solver(shop, self._slots or self._old_slots, grace)
        self._try_places(free, self._finish or max(self._baseline.finishes.values()), part)
        self._search(free, part)
        self._take(free)
        self._bound = max(self._bound, int(free.lower_bound or 0))
        if free.is_impossible:
            self._obstacle = free.result().explanation

    def _rush(self, wanted: int) -> tuple[Status, str, Sequence[Slot]]:
        """The status of the wanted date, why it is not kept, and a schedule that keeps it."""
        jobs = {
            name: job._replace(due=self._limits.get(name), early_weight=0)
            for name, job in self._shop.jobs.items()
        }
        jobs[self._order] = jobs[self._order]._replace(deadline=wanted)
        shop = self._with(jobs, "tardiness", "late_orders")
        if (alone := self._alone(shop)) and alone.is_impossible:
            return "unsolvable", "cannot be kept, even if all other orders wait", ()
        solver = self._solver(shop, self._slots or self._old_slots, GRACE_SECONDS)
        self._try_places(solver, wanted, self._deadline)
        self._search(solver, self._deadline)
        if solver.is_impossible:
            return "unsolvable", f"cannot be kept: {solver.result().explanation}", ()
        if solver.cost is None:
            return "unknown", "may not be possible: no way to keep it was found in the time", ()
        return (
            "optimal" if solver.cost in (0, solver.lower_bound) else "feasible",
            "",
            solver.slots(),
        )

    def _alone(self, shop: Shop) -> ShopSolver | None:
        """The new order in an empty shop, which gives a bound however large the shop is."""
        if not supports(features_of(shop), "order relaxation"):
            return None
        solver = self._solver(relaxed_to(shop, {self._order}), (), GRACE_SECONDS)
        self._search(solver, Deadline(_TURN_SECONDS))
        return solver

    def _harmless_shop(self) -> Shop:
        counts_earliness = any("earliness" in level for level in self._shop.objective)
        jobs = {}
        for name, job in self._shop.jobs.items():
            dates = [date for date in (job.deadline, self._limits.get(name)) if date is not None]
            due = job.due if counts_earliness else None
            jobs[name] = job._replace(due=due, deadline=min(dates, default=None), weight=0)
        jobs[self._order] = jobs[self._order]._replace(due=0, weight=1)
        return self._with(jobs, "tardiness")

    def _with(self, jobs: dict[str, Job], *measures: Measure) -> Shop:
        """The shop's own measures break ties, but for those of lateness, which are in use."""
        own = (
            {name: w for name, w in level.items() if name not in ("tardiness", "late_orders")}
            for level in self._shop.objective
        )
        levels: list[Any] = [*({measure: 1} for measure in measures), *filter(None, own)]
        objective = tuple(map(FrozenDict, levels[:MOST_LEVELS]))
        return replace(self._shop, jobs=FrozenDict(jobs), objective=objective)

    def _with_others_pinned(self, shop: Shop) -> Shop:
        pinned = {
            slot.key: shop.operations[slot.key]._replace(pin=Pin(slot.machine, slot.start))
            for slot in self._old_slots
        }
        return replace(shop, operations=FrozenDict(shop.operations | pinned))

    def _solver(self, shop: Shop, slots: Sequence[Slot], grace: float = 0) -> ShopSolver:
        options = replace(self._options, time_limit=self._deadline.left + grace)
        solver = ShopSolver(shop, options, WarmStart(slots))
        take_turn(solver, 0)
        return solver

    def _try_places(self, solver: ShopSolver, latest: int, deadline: Deadline) -> None:
        """Let the new order go before all that starts after some time, for a few such times."""
        keys = [key for key in self._shop.operations if key.job == self._order]
        for number in range(_PLACES_IN_QUEUE):
            time = self._now - 1 + (latest - self._now) * number // _PLACES_IN_QUEUE
            if deadline.left or solver.cost is None:
                solver.offer([*self._old_slots, *(Slot(key, "", time) for key in keys)])

    def _search(self, solver: ShopSolver, deadline: Deadline) -> None:
        """Once the first level is proven, the others get one more turn."""
        is_proven = False
        while deadline.left and not (solver.is_over or is_proven):
            is_proven = solver.cost is not None and solver.cost == solver.lower_bound
            take_turn(solver, min(deadline.left, _TURN_SECONDS))

    def _take(self, solver: ShopSolver) -> None:
        if solver.cost is not None and (self._finish is None or solver.cost < self._finish):
            self._finish, self._slots = int(solver.cost), solver.slots()
            self._finds.append((self._finish, self._slots))

    def _checked(self, slots: Sequence[Slot], due: int) -> tuple[Shop, Checked]:
        shop = with_last_order_due(self._unsituated, due)
        try:
            checked = check_schedule(replace(self._shop, jobs=shop.jobs), slots)
        except BrokenRuleError as error:
            raise InternalError(f"the checker rejected a promise: {error}; a bug in goap") from None
        if checked.finishes[self._order] > due:
            raise InternalError("a schedule does not keep its promise; a bug in goap")
        return shop, checked

    def _confirm(self, checked: Checked, *, is_earliest: bool) -> None:
        """The earliest date is checked too where the schedule that is returned is another."""
        finish = checked.finishes[self._order]
        is_harmless = all(checked.finishes[name] <= limit for name, limit in self._limits.items())
        if is_harmless and (self._finish is None or finish <= self._finish):
            # The search for the wanted date may have come upon it.
            self._finish = finish
        elif is_earliest:
            raise InternalError("a promise makes another order late; a bug in goap")
        elif self._finish is not None:
            self._confirm(self._checked(self._slots, self._finish)[1], is_earliest=True)
        if is_harmless and (finish < self._bound or self._obstacle):
            raise InternalError("a checked schedule beats what was proven; a bug in goap")

    def _verdict(self) -> tuple[Status, str]:
        text, harmless = self._shop.clock.text, "without making another order late"
        if self._obstacle:
            reason = f"with their due dates as deadlines, {self._obstacle}"
            return "unsolvable", f"order {self._order} cannot be made {harmless}: {reason}"
        if self._finish is None:
            return "unknown", f"no way to make order {self._order} {harmless} was found in the time"
        date = f"order {self._order} can be finished at {text(self._finish)} {harmless}"
        if self._finish == self._bound:
            return "optimal", f"{date}, and no sooner"
        doubt = f"that is the earliest found, and none is before {text(self._bound)}"
        return "feasible", f"{date}; {doubt}"

    def _price(self, harmed: list[Row], price: str, status: Status | None) -> Iterator[str]:
        if not harmed:
            yield "can be kept at no cost to the others"
            return
        length = self._shop.clock.length
        named = [f"{r['order']} by {length(r['added_minutes_late'])}" for r in harmed[:_MOST_NAMED]]
        more = f" and {len(harmed) - _MOST_NAMED:,} more" if len(harmed) > _MOST_NAMED else ""
        yield f"can be kept if these are late, or later: {', '.join(named)}{more}"
        least = "the least possible" if status == "optimal" else "the least found"
        yield f"that adds {price} to the tardiness, {least}"
