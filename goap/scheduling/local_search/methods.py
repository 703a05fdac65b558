"""The ways of searching a shop that are worth trying, by its features. Each is a row of stages."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from goap.scheduling.construct.rcpsp_decoder import MAX_AMOUNT
from goap.scheduling.encoding.task import NEVER, NONE, ShopTask
from goap.scheduling.features.support import supports

Search: TypeAlias = Literal["tabu", "genetic", "sweeps", "beam", "orders", "passing", "steps"]
"""The last three are the neighbourhoods of simulated annealing."""

_MOST_PACKED_RESOURCES = 64
_MOST_UNITS = 5000
"""The semi-active decoder and the sweeps keep a time for each unit of each resource."""
_MOST_BACKWARD = 0.15
_MOST_JOBS_IN_A_BEAM = 1500
"""Even the narrowest beam takes quadratic time."""


class Stage(NamedTuple):
    """A search that goes on from the best of the stage before, with a share of the work."""

    search: Search
    share: float = 1
    cooling: tuple[float, float] = (0, 0)
    """The first and last acceptance rate; or for sweeps, temperature in mean durations."""
    fills_gaps: bool = False
    """Whether annealing decodes by the serial SGS, or else by the semi-active decoder."""
    is_convex: bool = False
    """Whether annealing starts afresh by due date, and at first puts no order off for long."""


Method: TypeAlias = tuple[Stage, ...]

_HOT, _WARM, _COLD = (0.15, 0.006), (0.05, 0.003), (0.015, 0.001)


def methods_for(task: ShopTask) -> list[Method]:
    """The most specialised come first. The last has no more needs than a first schedule has."""
    features = task.features
    has_few_units = sum(resource.capacity for resource in task.resources) <= _MOST_UNITS
    anneals = supports(features, "annealing")
    is_fast = has_few_units and supports(features, "semi-active decoder")
    own = _own_search(task)
    methods: list[Method] = [(own,)] if own else []
    polish = own if own and own.search == "tabu" else Stage("steps", 1, _COLD, not is_fast)
    last = (polish._replace(share=0.1),) if anneals or polish is own else ()
    if has_few_units and supports(features, "sweep annealing"):
        has_choices = not features.isdisjoint(["alternatives", "pools"])
        methods.append((Stage("sweeps", 0.9, (0.15, 0.01) if has_choices else (0.5, 0.05)), *last))
    flows = is_fast and _flows_one_way(task)
    is_rigid = "time lags" in features or len(task.jobs) >= len(task.operations)
    if flows and supports(features, "beam search") and len(task.jobs) <= _MOST_JOBS_IN_A_BEAM:
        sequel: Search = "orders" if is_rigid else "passing"
        methods.append((Stage("beam", 0.9), *[Stage(sequel, 0.1, _COLD)] * anneals))
        if anneals and not is_rigid:
            methods.append(
                (Stage("beam", 0.2), Stage("passing", 0.5, _WARM), polish._replace(share=0.3))
            )
    if not anneals or (own and methods[1:]) or (own and own.search == "tabu"):
        return methods
    has_orders = len(task.jobs) < len(task.operations) and not task.levels[0][-1]
    if is_fast:
        is_dated = any(job.due < NEVER for job in task.jobs) and "rescheduling" not in features
        methods += [(Stage("steps", 1, _HOT, is_convex=True),)] * is_dated
        # The fast decoder is slow to close the gaps of a poor list, so another goes before it.
        opening = (
            Stage("orders", 0.1, _WARM)
            if flows and has_orders
            else Stage("steps", 0.1, _WARM, True)
        )
        methods.append((opening, Stage("steps", 0.9, _WARM if is_dated else _HOT)))
    if flows and "rescheduling" not in features:
        methods.append(
            (Stage("orders", 0.8, _WARM if is_rigid else _HOT), Stage("steps", 0.2, _COLD))
        )
    if has_orders:
        methods.append((Stage("orders", 0.6, _WARM, True), Stage("steps", 0.4, _WARM, True)))
    return [*methods, (Stage("steps", 1, _WARM, True),)]


def _own_search(task: ShopTask) -> Stage | None:
    """Job shops and projects each have one for their makespan."""
    if supports(task.features, "tabu search"):
        return Stage("tabu")
    largest = max((resource.capacity for resource in task.resources), default=1)
    fits_in_words = largest <= MAX_AMOUNT and len(task.resources) <= _MOST_PACKED_RESOURCES
    return Stage("genetic") if fits_in_words and supports(task.features, "genetic search") else None


def _flows_one_way(task: ShopTask) -> bool:
    """Jobs stand alone, and the machines have an order that most of them keep."""
    jobs = [row.job for row in task.operations]
    pairs = [(row.source, row.target) for row in task.lags] + [arc[:2] for arc in task.precedences]
    if any(NONE in pair or jobs[pair[0]] != jobs[pair[1]] for pair in pairs):
        return False
    machines = [task.modes[row.first_mode].machine for row in task.operations]
    places: dict[int, list[float]] = {}
    steps = [0] * len(jobs)
    for earlier, later, _ in sorted(task.precedences):
        steps[later] = max(steps[later], steps[earlier] + 1)
    for machine, step in zip(machines, steps, strict=True):
        places.setdefault(machine, []).append(step)
    rank = {machine: sum(own) / len(own) for machine, own in places.items()}
    backward = sum(rank[machines[a]] > rank[machines[b]] for a, b, _ in task.precedences)
    return backward <= _MOST_BACKWARD * len(task.precedences)


def polished(method: Method) -> Method:
    """Its last stage alone and cold, for a schedule that it has already made good."""
    last = method[-1]
    return (last._replace(share=1, cooling=_COLD, is_convex=False),)


def expected_gain(method: Method, recent_gain: float) -> float:
    """The share of its cost that a long run should save it, beyond what that saves the others.

    `recent_gain` is the share that its last trial saved it.
    """
    if method[0].is_convex:
        # It gives up cost early in a run, which pays only if there is much left to gain.
        return min(1.5 * recent_gain, 0.35)
    return 0 if cools(method) else 0.015


def cools(method: Method) -> bool:
    return method[0].search not in ("tabu", "genetic")
