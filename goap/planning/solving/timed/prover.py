"""Runs the complete search of a timed problem, and turns its paths into plans."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from math import ceil, lcm, prod

from goap.core.numbers import Exact, simplest
from goap.core.runtime.meter import Meter
from goap.planning.compilations.snaps import Role, reads_its_duration, with_every_action_split
from goap.planning.grounding.timed.task import ground_in_time
from goap.planning.grounding.timed.uses import UseKind
from goap.planning.heuristics.hmax import HMax
from goap.planning.model import expressions as ex
from goap.planning.model.problem import FINEST_TIME, Problem, Weights
from goap.planning.search.space import StateSpace
from goap.planning.search.timed.complete import ZoneSearch
from goap.planning.solving.timed.tracker import Booking, TimedTracker

Path = list[tuple[int, int, int, int]]

_MOST_CANDIDATES, _MOST_NODES, _GREATEST_WEIGHT = 100, 3_000_000, 2**60


def unsupported_by_the_prover(problem: Problem) -> str | None:
    """The first feature of the problem for which the complete search is not complete."""
    for action in problem.actions.values():
        reads = problem.names_read(filter(None, [action.duration]))
        is_open = action.longest is not None or not reads.isdisjoint(problem.changing)
        if is_open and reads_its_duration(action):
            return "effects that read a duration which is not fixed"
        if problem.names_read(resource for resource, _ in action.resources) & problem.changing:
            return "resources that depend on the state"
        bounds = filter(None, [action.duration, action.longest])
        is_pddl = problem.timing is not None and problem.timing.is_pddl
        if is_pddl and not all(_is_never_rounded(problem, bound) for bound in bounds):
            return "durations that may be finer than 0.001"
    return None


def _is_never_rounded(problem: Problem, duration: ex.Expression) -> bool:
    def denominator(part: ex.Expression) -> int:
        """One that every value has, or 0 if none is known."""
        match part:
            case ex.Number(value):
                return value.denominator
            case ex.Read(name) if name in problem.state and name not in problem.changing:
                table = problem.state[name]
                values = filter(None, [table.default, *table.entries.values()])
                return lcm(*(Fraction(value).denominator for value in values))
            case ex.Arithmetic("+" | "-" | "min" | "max", operands):
                return lcm(*map(denominator, operands))
            case ex.Arithmetic("*", operands):
                return prod(map(denominator, operands))
            case ex.Arithmetic("/", (top, ex.Number(value))):
                return denominator(top) * abs(value.numerator)
        return 0

    return (common := denominator(duration)) > 0 and FINEST_TIME.denominator % common == 0


class Prover:
    """It raises the tracker's bound, and offers it each candidate that the search finds."""

    def __init__(self, problem: Problem, tracker: TimedTracker, meter: Meter) -> None:
        self._tracker, self._candidates = tracker, 0
        self._timed = timed = ground_in_time(with_every_action_split(problem), meter, True)
        task, ranks = timed.grounded.task, (*timed.timing.objective, Weights(0, 0))[:2]
        per_tick = [
            (
                Fraction(rank.cost, task.ticks_per_unit),
                Fraction(rank.makespan, timed.ticks_per_unit),
            )
            for rank in ranks
        ]
        self._scales = [lcm(*(weight.denominator for weight in rank)) for rank in per_tick]
        # A lower weight gives a lower bound.
        weights = [
            min(int(weight * scale), _GREATEST_WEIGHT)
            for rank, scale in zip(per_tick, self._scales, strict=True)
            for weight in rank
        ]
        space = StateSpace(task, meter)
        cheapest = HMax(space) if any(rank.cost for rank in ranks) else None
        self._search = ZoneSearch(timed, space, weights, cheapest)
        self.is_over = False
        self.has_found_the_best = False
        """Under PDDL's rules: the best plan but for the separations, which it cannot prove."""

    def take_turn(self, work: int) -> None:
        tracker, search = self._tracker, self._search
        if tracker.best:
            levels = zip((*tracker.best.levels, 0), self._scales, strict=False)
            first, second = (level * scale for level, scale in levels)
            # A first rank between two whole numbers is beaten by every rank below it.
            search.tighten(ceil(first), ceil(second) if first.denominator == 1 else 0)
        if (path := search.run(work)) is not None:
            self._candidates += 1
            is_valid = (bookings := self._timed_steps(path)) is not None and not tracker.offer(
                bookings
            )
            self.has_found_the_best = (
                is_valid and self._candidates == 1 and self._timed.timing.is_pddl
            )
        if undefined := search.take_undefined():
            self._report(*undefined)
        if (bound := search.lower_bound()) is None:
            tracker.is_proven = True
        else:
            pairs = zip(bound, self._scales, strict=True)
            tracker.raise_bound(tuple(simplest(Fraction(rank, scale)) for rank, scale in pairs))
        is_spent = self._candidates >= _MOST_CANDIDATES or search.size > _MOST_NODES
        self.is_over = search.is_exhausted or self.has_found_the_best or is_spent

    def _report(self, path: Path, operator: int) -> None:
        """The verifier raises the error, with its place, unless the path was no valid start."""
        role = self._timed.role[operator]
        path = [*path, (operator, -1, 0, 0)] if role <= Role.START else path
        if (bookings := self._timed_steps(path, is_whole=False)) is not None:
            self._tracker.offer(bookings)

    def _timed_steps(self, path: Path, is_whole: bool = True) -> list[Booking] | None:
        """At their earliest times, by Bellman and Ford. Point 0 is the origin."""
        timed, ends = self._timed, dict(self._ends(path))
        edges, times = list(self._edges(path, ends)), [0] * (len(path) + 1)
        for _ in times:
            late = [(target, times[source] + weight) for source, weight, target in edges]
            if not (late := [(target, time) for target, time in late if time > times[target]]):
                break
            for target, time in late:
                times[target] = max(times[target], time)
        if late or times[0]:
            return None

        def end_of(point: int) -> Exact | None:
            return timed.time(times[ends.get(point, point)]) if is_whole else None

        return [
            Booking(timed.step(operator), timed.time(times[point]), end_of(point))
            for point, (operator, *_) in enumerate(path, 1)
            if timed.role[operator] <= Role.START
        ]

    def _ends(self, path: Path) -> Iterator[tuple[int, int]]:
        """The points of each step's start and end. Running steps are in the search's order."""
        running: list[tuple[int, int]] = []
        for point, (operator, ended, _, _) in enumerate(path, 1):
            if ended >= 0:
                yield running.pop(ended)[1], point
            elif self._timed.role[operator] == Role.START:
                running = sorted([*running, (operator, point)])

    def _edges(self, path: Path, ends: dict[int, int]) -> Iterator[tuple[int, int, int]]:
        """A source, a weight and a target: the target is at least so much later."""
        timed = self._timed
        roles = [Role.END, *(timed.role[operator] for operator, *_ in path)]
        instant = {end for start, end in ends.items() if not path[start - 1][3]}
        turn = [
            2 if point in instant else {Role.END: 0, Role.EVENT: 1}.get(role, 2)
            for point, role in enumerate(roles)
        ]
        for point, (operator, _, least, most) in enumerate(path, 1):
            is_out_of_turn = turn[point] < turn[point - 1] and not timed.timing.is_pddl
            yield point - 1, int(is_out_of_turn), point
            if point in ends:
                yield from ((point, least, ends[point]), (ends[point], -most, point))
            if roles[point] == Role.EVENT:
                at = timed.duration[0].item(operator)
                yield from ((0, at, point), (point, -at, 0))
        if timed.timing.is_pddl:
            gap, uses = timed.ticks(timed.timing.separation), [self._uses(it[0]) for it in path]
            for (first, earlier), (second, later) in combinations(enumerate(uses, 1), 2):
                if ends.get(first) != second and _interfere(earlier, later):
                    yield first, gap, second

    def _uses(self, operator: int) -> list[list[int]]:
        start, table = self._timed.uses.start, self._timed.uses.table
        uses = table[:3, start[operator] : start[operator + 1]].T.tolist()
        return [use for use in uses if use[1] <= UseKind.SET]


def _interfere(first: list[list[int]], second: list[list[int]]) -> bool:
    return any(
        slot == other and (kind != own or (kind == UseKind.SET and not 0 <= value == its))
        for slot, kind, value in first
        for other, own, its in second
    )
