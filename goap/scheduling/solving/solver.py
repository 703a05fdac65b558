"""From a shop to a result whose status can be relied on. A schedule gets in only when checked."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from goap.core.deadlines import Deadline
from goap.core.errors import InternalError
from goap.core.numbers import Exact, format_number, to_plain
from goap.core.options import STOPS, Options, limit_that_stops
from goap.core.result import Limit, Progress, Result, SolveMode, Stats, Status
from goap.core.runtime.meter import LimitError, Meter
from goap.core.runtime.threads import Threads
from goap.scheduling.encoding.encoder import EncodedShop
from goap.scheduling.encoding.engine import Solution
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.encoding.task import NONE
from goap.scheduling.explain.conflicts import ConflictFinder
from goap.scheduling.explain.report import report
from goap.scheduling.features.support import exact_algorithm, require, supports, undeclared
from goap.scheduling.features.usage import features_of
from goap.scheduling.model.shop import Shop, Slot
from goap.scheduling.solving.portfolio import ShopSearch
from goap.scheduling.solving.warm_starts import (
    WarmStart,
    checked_for,
    fitted,
    slots_of,
    with_changes,
)
from goap.scheduling.validate.bookings import BrokenRuleError
from goap.scheduling.validate.schedule import Checked, check_schedule

_ROUNDS_BEFORE_DOUBT = 20
"""With no schedule by then, the orders that have hard dates are looked at alone."""
_CHECKING_SECONDS_PER_OPERATION = 7e-5
_DATES_SECONDS_PER_OPERATION = 5e-5
_HEAD_START_SHARE = 0.2
"""Of the time limit, before CP-SAT takes over."""
_EXPLAINING_SECONDS = 10


class Findings(NamedTuple):
    """What one search of a shop found and proved, for another solver of that shop to merge."""

    slots: Sequence[Slot]
    levels: list[Exact]
    """Of that schedule. Empty if there is none."""
    lower_bound: Exact
    is_optimal: bool
    impossible: Shop | None
    """The shop, or a part of it, if that is proven to have no schedule."""
    steps: int
    stopped_by: Limit | None


class ShopSolver:
    """One solve of a shop: it runs the engines, checks their schedules and settles the status.

    `run` does it all. Solves that share a time limit take turns with `advance`, and may `offer`
    each other their schedules.
    """

    def __init__(self, shop: Shop, options: Options, start: WarmStart | None = None) -> None:
        """`start` is for this very shop."""
        self.shop, self._options, self._start = shop, options, start
        self._meter = Meter(options.seconds, heartbeat=self.report_progress)
        # The last schedule is checked and reported after the search, and that takes time too.
        each = _CHECKING_SECONDS_PER_OPERATION
        each += _DATES_SECONDS_PER_OPERATION if shop.clock.start else 0
        reserve = each * len(shop.operations)
        self._search_seconds = max(options.seconds - reserve, options.seconds / 2)
        self._encoded: EncodedShop | None = None
        self._search: ShopSearch | None = None
        self._checked = start.checked if start else None
        self._accepted: list[int] | None = None
        self._announced: tuple[list[int] | None, Exact] | None = None
        self._due_date_cost: Exact | None = None
        self._lower_bound: Exact = shop.rescheduling.cost(0, 0) if shop.rescheduling else 0
        self._is_proven = False
        self._impossible: Shop | None = None
        self._missed: list[str] = []
        self._earlier_steps = 0
        self._encoding_seconds: float | None = None
        self._features = features_of(shop)
        self._rounds: Iterator[None] | None = None
        self.stopped_by: Limit | None = None
        self.is_over = False

    @property
    def _is_exact(self) -> bool:
        """Without an exact engine there is no bound and no proof, not even an evident one."""
        return self._options.engine != "goap" or bool(exact_algorithm(self._features))

    @property
    def lower_bound(self) -> Exact | None:
        if self._is_proven:
            return self.cost
        return self._lower_bound if self._is_exact else None

    @property
    def cost(self) -> Exact | None:
        """Of the best schedule so far, which may not be checked yet."""
        search, encoded = self._search, self._encoded
        costs = self._checked.levels[:1] if self._checked else []
        if search and encoded and search.best.is_feasible:
            costs.append(encoded.cost(search.best.levels[0]))
        return min(costs, default=None)

    @property
    def is_impossible(self) -> bool:
        return self._impossible is not None

    @property
    def seconds_left(self) -> float:
        """For searching. Time to check and report the schedule is set aside."""
        return max(self._search_seconds - self._meter.elapsed, 0)

    def run(self) -> Result:
        self.search()
        return self.result()

    def search(self) -> None:
        """Until a proof or a limit."""
        try:
            if self._options.engine == "goap":
                self.advance(math.inf)
            else:
                self.stopped_by, self.is_over = limit_that_stops(self._search_with_cp_sat), True
        finally:
            self._meter.close()

    def advance(self, seconds: float) -> None:
        """Search on for about so long. The first call builds a first schedule in any case."""
        if self._rounds is None:
            if not self._is_exact:
                require(self._features, "serial SGS")
            self._rounds = self._search_until_settled()
        if not self.is_over:
            until = self._meter.elapsed + seconds
            self.stopped_by = limit_that_stops(partial(self._search_until, self._rounds, until))
            self.is_over |= self.stopped_by is not None

    def offer(self, slots: Sequence[Slot]) -> None:
        """Let the search go on from the order of this schedule, if that gives a better one."""
        search, encoded = self._search, self._encoded
        if not (slots and encoded and search and search.can_construct) or search.is_settled:
            return
        slots = fitted(self.shop, slots)
        numbers = {key: number for number, key in enumerate(encoded.keys)}
        by_number = {numbers[slot.key]: slot for slot in slots if slot.key in numbers}
        placed = encoded.numbered(slots)
        ends = {n: end for n in placed if (end := by_number[n].end) is not None}
        in_order = {number: (slot.start, NONE) for number, slot in by_number.items()}
        limit = limit_that_stops(partial(search.start_from, in_order | placed, ends))
        if limit == "interrupt":
            raise KeyboardInterrupt

    def slots(self) -> list[Slot]:
        """Of that same schedule; none if there is none."""
        search, encoded = self._search, self._encoded
        is_found = search and search.best.is_feasible
        if search and encoded and is_found and encoded.cost(search.best.levels[0]) == self.cost:
            return encoded.slots(*search.best.columns())
        return slots_of(self._checked) if self._checked else []

    def best(self) -> Checked | None:
        self._accept_best()
        return self._checked

    def adopt(self, checked: Checked) -> None:
        """Keep this schedule, which was checked for this very shop, unless there is a better."""
        best = self.best()
        if best is None or checked.levels <= best.levels:
            self._checked = checked

    def is_optimal(self) -> bool:
        checked = self.best()
        if checked and (checked.levels[0] < self._lower_bound or self._impossible):
            raise InternalError("a checked schedule beats what was proven; a bug in goap")
        return self._is_proven or self._meets_bound

    def findings(self) -> Findings:
        is_optimal, best = self.is_optimal(), self._checked
        return Findings(
            slots=slots_of(best) if best else [],
            levels=best.levels if best else [],
            lower_bound=self._lower_bound,
            is_optimal=is_optimal,
            impossible=self._impossible,
            steps=self.steps,
            stopped_by=self.stopped_by,
        )

    def merge(self, findings: Findings) -> None:
        """Take over another search's proofs, and its schedule if that is better and is valid."""
        best, levels = self.best(), findings.levels
        if best and levels and levels != best.levels:
            is_worse_one_proven = self._is_proven if levels < best.levels else findings.is_optimal
            if is_worse_one_proven:
                raise InternalError("a checked schedule beats what was proven; a bug in goap")
        is_better = levels and (best is None or levels < best.levels)
        if is_better and self._accept(findings.slots).levels != levels:
            raise InternalError("a worker and the checker disagree on a cost; a bug in goap")
        self._lower_bound = max(self._lower_bound, findings.lower_bound)
        self._is_proven |= findings.is_optimal
        self._impossible = self._impossible or findings.impossible
        self._earlier_steps += findings.steps

    def result(self) -> Result:
        """This ends the solve."""
        self._meter.close()
        self._accept_best()
        steps, names = self.steps, list(self.shop.jobs)
        self._missed = (
            [names[n] for n in self._search.best.jobs_past_deadline()] if self._search else []
        )
        # Giving a large search's memory back would delay the answer.
        garbage = [self._search, self._rounds]
        self._search = self._rounds = None
        Threads(1).submit(garbage.clear)
        return self._result(self.stopped_by if self.is_over else "time", steps)

    @property
    def _meets_bound(self) -> bool:
        checked = self._checked
        return bool(checked and self._is_exact and checked.levels == [self._lower_bound])

    @property
    def steps(self) -> int:
        return self._earlier_steps + (self._search.steps if self._search else 0)

    def _new_meter(self) -> Meter:
        return Meter(self._search_seconds - self._meter.elapsed, self._options.max_bytes)

    def _search_until(self, rounds: Iterator[None], seconds: float) -> None:
        self.is_over = all(self._meter.elapsed < seconds for _ in rounds)

    def _search_until_settled(self) -> Iterator[None]:
        """It yields before each round."""
        options = self._options
        for encoded in encodings(self.shop):
            self._accept_best()
            self._earlier_steps, self._search, self._accepted = self.steps, None, None
            self._encoded, self._encoding_seconds = encoded, self._meter.elapsed
            if encoded.is_evidently_impossible:
                self._impossible = self.shop if self._is_exact else None
                return
            self._features = encoded.task.features
            self._meter.check()
            search = self._search = ShopSearch(
                encoded,
                self._new_meter,
                seed=options.seed,
                threads=options.thread_count,
                seconds=self._search_seconds - self._meter.elapsed
                if options.max_expansions is None
                else math.inf,
                wants_proof=options.mode == "optimal",
            )
            self.offer(self._start.slots if self._start else ())
            self._keep_as_planned()
            yield from self._run_rounds(encoded, search, Threads(options.thread_count))
            if not search.needs_longer_horizon or self._impossible:
                return

    def _keep_as_planned(self) -> None:
        """Under some rules no list gives an earlier schedule again, though it is still valid."""
        state = self.shop.rescheduling
        if state and state.planned and not supports(self._features, "branch and bound"):
            checked = checked_for(self.shop, state.planned.values())
            if checked:
                self.adopt(checked)

    def _run_rounds(
        self, encoded: EncodedShop, search: ShopSearch, pool: Executor
    ) -> Iterator[None]:
        options, rounds = self._options, 0
        self._lower_bound = max(self._lower_bound, encoded.cost(search.lower_bound))
        self._announce(search.best)
        is_fresh = not (self.shop.rescheduling or self._start)
        if is_fresh and search.due_date_cost is not None and "tardiness" in self.shop.objective[0]:
            self._due_date_cost = encoded.cost(search.due_date_cost)
        while not search.is_over:
            yield
            is_feasible = search.best.is_feasible or self._checked is not None
            if (is_feasible and options.mode == "fast") or self._meets_bound:
                return
            if not is_feasible and rounds == _ROUNDS_BEFORE_DOUBT:
                conflicts = ConflictFinder(self._new_meter)
                self._impossible = conflicts.impossible_part(self.shop)
                if self._impossible:
                    return
                if search.can_construct:
                    slots = conflicts.schedule_of_hard_orders(self.shop)
                    search.start_from(encoded.numbered(slots))
            steps_left = 2**60 if options.max_expansions is None else options.max_expansions
            if steps_left <= self.steps:
                raise LimitError("expansions")
            self._meter.check()
            try:
                search.run_round(steps_left - self.steps, pool)
            finally:
                self._lower_bound = max(self._lower_bound, encoded.cost(search.lower_bound))
            self._announce(search.best)
            rounds += 1
        self._is_proven = search.is_settled and search.best.is_feasible
        self._impossible = self.shop if search.is_settled and not self._is_proven else None

    def _search_with_cp_sat(self) -> None:
        from goap.scheduling.exact.cpsat.limits import refuse_too_long, refuse_unmodelled
        from goap.scheduling.solving.cp_sat import CpSatSearch

        refuse_unmodelled(self.shop)
        seconds, began = self._search_seconds, self._meter.elapsed
        self._search_seconds = min(seconds, began + min(seconds, 60) * _HEAD_START_SHARE)
        try:
            rounds = self._search_until_settled()
            next(rounds, None)
            # The first schedule tells how far the model must reach.
            if self._encoded and self._search and self._search.best.is_feasible:
                refuse_too_long(self._encoded.task, max([0, *self._search.best.columns()[1]]))
            self._search_until(rounds, math.inf)
        except LimitError as error:
            if error.args[0] != "time":
                raise
        self._accept_best()
        is_enough = self._meets_bound or (self._options.mode == "fast" and self._checked)
        if self._is_proven or self._impossible or is_enough:
            return
        assert self._encoded is not None
        self._search_seconds = seconds
        search = CpSatSearch(self._encoded, self._checked, self._accept, self.report_progress)
        for claim in search.claims(self._options, self._new_meter(), seconds - self._meter.elapsed):
            self._lower_bound = max(self._lower_bound, claim.lower_bound)
            if claim.is_settled:
                self._is_proven = self._checked is not None
                self._impossible = None if self._is_proven else self.shop
                return
        # A proof needs a longer horizon than the model can carry, so goap's own engine goes on.
        self._search_until(self._search_until_settled(), math.inf)

    def _announce(self, solution: Solution) -> None:
        """Report a better schedule, or a higher bound."""
        news = solution.levels if solution.is_feasible else None, self._lower_bound
        if news != self._announced and any(news):
            self._announced = news
            self.report_progress()

    def _accept_best(self) -> None:
        search, encoded = self._search, self._encoded
        if search and encoded and search.best.is_feasible and search.best.levels != self._accepted:
            self._accepted = search.best.levels
            checked = self._accept(encoded.slots(*search.best.columns()))
            if checked.levels[0] != encoded.cost(search.best.levels[0]):
                raise InternalError("the search and the checker disagree on a cost; a bug in goap")

    def _accept(self, slots: Sequence[Slot]) -> Checked:
        try:
            checked = check_schedule(self.shop, slots)
        except BrokenRuleError as error:
            message = f"the checker rejected a schedule: {error}. This is a bug in goap"
            raise InternalError(f"{message}; please report it with the shop.") from None
        if self._checked is None or checked.levels < self._checked.levels:
            self._checked = checked
        return checked

    def report_progress(self) -> None:
        if self._options.progress is not None:
            cost = self.cost
            self._options.progress(
                Progress(
                    phase="searching" if self._search else "grounding",
                    seconds=self._meter.elapsed,
                    expanded=self.steps,
                    cost=None if cost is None else to_plain(cost),
                    lower_bound=to_plain(self._lower_bound),
                )
            )

    def _result(self, stopped_by: Limit | None, steps: int) -> Result:
        is_optimal, checked = self.is_optimal(), self._checked
        cost = checked.levels[0] if checked else None
        status: Status
        if self._impossible:
            self._search_seconds = min(
                self._search_seconds, self._meter.elapsed + _EXPLAINING_SECONDS
            )
            status = "unsolvable"
            explanation = ConflictFinder(self._new_meter).explain(self._impossible)
        elif checked is None:
            reason = STOPS[stopped_by] if stopped_by else "the heuristics gave up"
            status, explanation = "unknown", f"{reason} before any schedule"
            if self._missed:
                explanation += (
                    f"; the best try missed the deadlines of {', '.join(self._missed[:20])}"
                )
        elif is_optimal:
            status, explanation, self._lower_bound = "optimal", "no schedule is better", cost or 0
        elif stopped_by is None:
            status, explanation = "feasible", "this is a first schedule; there may be better"
        else:
            status = "feasible"
            explanation = f"{STOPS[stopped_by]} before a schedule was proven best"
        if cost is not None and self._due_date_cost is not None and cost < self._due_date_cost:
            explanation += f"; going by due date costs {format_number(self._due_date_cost)}"
        if self.shop.passed_over:
            explanation += f"; this leaves out {', '.join(self.shop.passed_over)}, as the notes say"
        if not self._is_exact:
            lacking = undeclared(self._features, "clause learning")
            explanation += f"; no exact engine supports {' or '.join(lacking)}"
        has_bound = self._is_exact and status != "unsolvable"
        plan = report(with_changes(checked, self._start)) if checked else None
        return Result(
            status=status,
            plan=plan,
            exact_cost=cost,
            lower_bound=to_plain(self._lower_bound) if has_bound else None,
            explanation=explanation,
            stats=Stats(
                seconds=self._meter.elapsed,
                grounding_seconds=self._encoding_seconds or self._meter.elapsed,
                ground_actions=len(self._encoded.task.modes) if self._encoded else 0,
                expanded=steps,
                generated=steps,
                stopped_by=stopped_by if status in ("feasible", "unknown") else None,
            ),
        )


def solve_within(shop: Shop, deadline: Deadline, mode: SolveMode, share: float = 1) -> Result:
    """As one of many short solves, so Ctrl-C is passed on and not made a result."""
    result = ShopSolver(shop, Options(mode, deadline.left * share)).run()
    if result.stats.stopped_by == "interrupt":
        raise KeyboardInterrupt
    return result
