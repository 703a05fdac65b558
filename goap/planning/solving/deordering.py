"""Deorders a domain's plan (Bäckström, JAIR 1998), and schedules the partial order as a shop.

A step stays after each earlier one that it clashes with. It also stays after as many of the others
as it takes for the constraints to hold in every state that the rest could leave.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import lcm

from goap.core.bit_sets import members
from goap.core.errors import InputError, InternalError
from goap.core.frozen import FrozenDict
from goap.core.numbers import to_plain
from goap.core.plan import Step
from goap.core.runtime.meter import Meter
from goap.core.schedule import Schedule, ScheduledStep
from goap.planning.model.problem import Problem
from goap.planning.validate.overlaps import verify_timed
from goap.planning.validate.read_write_sets import Invariant, ReadWriteSet, ReadWriteSets
from goap.planning.validate.state import Entry, UndefinedError
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.model.shop import Job, Mode, Operation, OperationId, Precedence, Resource, Shop
from goap.scheduling.solving.portfolio import ShopSearch

_MOST_STATES_FOR_A_STEP = 256
_MOST_EVALUATIONS = 20_000
"""Counted in steps replayed. Past it, the steps that a constraint depends on keep their order."""
_ROUNDS = 30


def in_parallel(problem: Problem, steps: Sequence[Step]) -> Schedule:
    """The steps are a valid plan."""
    accesses, direct = deorder(problem, steps)
    scale = lcm(*(access.duration.denominator for access in accesses.of))
    starts = _starts(problem, accesses.of, direct, scale) if steps else []
    spans = [
        (Fraction(start, scale), Fraction(start, scale) + access.duration)
        for start, access in zip(starts, accesses.of, strict=True)
    ]
    order = sorted(range(len(steps)), key=spans.__getitem__)
    numbers = {old: new for new, old in enumerate(order, 1)}
    timed = []
    for old in order:
        (start, end), access = map(to_plain, spans[old]), accesses.of[old]
        timed.append(
            ScheduledStep(
                steps[old].action,
                steps[old].args,
                job=1,
                step=numbers[old],
                machine=None,
                start=start,
                end=end,
                minutes=to_plain(access.duration),
                crew=tuple(sorted(access.resources.items())),
                segments=((start, end),) if access.duration else (),
                after=tuple(sorted(numbers[other] for other in direct[old])),
            )
        )
    if failure := verify_timed(problem, timed).failure:
        raise InternalError(f"the verifier rejected a schedule: {failure.message}; a bug in goap")
    makespan = to_plain(max((end for _, end in spans), default=0))
    return Schedule(tuple(timed), measures=FrozenDict({"makespan": makespan}), tables=FrozenDict())


def deorder(
    problem: Problem, steps: Sequence[Step], follows: Callable[[int], Iterable[int]] | None = None
) -> tuple[ReadWriteSets, list[list[int]]]:
    """For each step, those that it must directly follow. `follows` gives further such steps."""
    try:
        accesses = ReadWriteSets(problem, steps)
    except UndefinedError as error:
        raise InputError(error.reason, error.place) from None
    return accesses, directly_before(_partial_order(accesses, follows))


def directly_before(before: list[int]) -> list[list[int]]:
    """The transitive reduction of a partial order, which gives each step's predecessors as bits."""
    return [members(earlier & ~_union(before, earlier)) for earlier in before]


def _partial_order(
    accesses: ReadWriteSets, follows: Callable[[int], Iterable[int]] | None
) -> list[int]:
    """For each step, all that must come before it, as bits."""
    invariants: list[list[Invariant]] = [[] for _ in accesses.of]
    for invariant in accesses.invariants():
        for number in invariant.writers:
            invariants[number].append(invariant)
    touching: dict[Entry, list[int]] = {}
    before: list[int] = []
    budget = _MOST_EVALUATIONS * 10
    for number, own in enumerate(accesses.of):
        entries = {*own.reads, *own.assigns, *own.increases}
        earlier = 0
        for other in follows(number) if follows else ():
            earlier |= before[other] | 1 << other
        sharing = {other for entry in entries for other in touching.get(entry, ())}
        for other in sorted(sharing, reverse=True):
            if not earlier >> other & 1 and own.clashes_with(accesses.of[other]):
                earlier |= before[other] | 1 << other
        for entry in entries:
            touching.setdefault(entry, []).append(number)
        for invariant in invariants[number]:
            writers = [other for other in invariant.writers if other < number]
            while free := [other for other in writers if not earlier >> other & 1]:
                fixed = [number, *(other for other in writers if earlier >> other & 1)]
                states = list(islice(_prefixes(free, before), _MOST_STATES_FOR_A_STEP + 1))
                if len(states) <= _MOST_STATES_FOR_A_STEP and budget > 0:
                    budget -= len(states) * (10 + len(writers))
                    if all(accesses.holds_after(invariant, fixed + state) for state in states):
                        break
                for other in free[:1] if budget > 0 else free:
                    earlier |= before[other] | 1 << other
        before.append(earlier)
    return before


def _prefixes(steps: list[int], before: list[int]) -> Iterator[list[int]]:
    """Each set of these steps that could be over while the others are not."""
    among = sum(1 << step for step in steps)
    sets = [0]
    yield []
    for step in steps:
        for done in [prefix | 1 << step for prefix in sets if not before[step] & among & ~prefix]:
            sets.append(done)
            yield members(done)


def _union(sets: list[int], chosen: int) -> int:
    union = 0
    while chosen:
        last = chosen.bit_length() - 1
        union |= sets[last]
        chosen &= ~(union | 1 << last)
    return union


def _starts(
    problem: Problem, accesses: list[ReadWriteSet], direct: list[list[int]], scale: int
) -> list[int]:
    keys = [OperationId("plan", str(number)) for number in range(len(accesses))]
    operations = {
        key: Operation(
            key,
            (Mode(None, int(own.duration * scale), tuple(sorted(own.resources.items()))),),
            tuple(Precedence(keys[other]) for other in earlier),
        )
        for key, own, earlier in zip(keys, accesses, direct, strict=True)
    }
    names = sorted({name for own in accesses for name in own.resources})
    resources = {name: Resource(name, problem.resources.get(name, 1)) for name in names}
    shop = Shop(
        name=problem.name,
        resources=FrozenDict(resources),
        jobs=FrozenDict({"plan": Job("plan", "plan")}),
        operations=FrozenDict(operations),
    )
    search = ShopSearch(next(encodings(shop)), lambda: Meter(float("inf")))
    for _ in range(_ROUNDS if names else 0):
        if not search.is_settled:
            search.run_round(2**60)
    starts: list[int] = search.best.columns()[1]
    return starts
