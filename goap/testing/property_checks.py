"""A check for each kind of property, from one start: by search first, then by random walks."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from goap.core.bookkeeping import hidden
from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.plan import Step
from goap.core.result import Result
from goap.core.runtime.meter import LimitError
from goap.planning.compilations.monitors import monitored
from goap.planning.compilations.variants import (
    ANY,
    counting_steps,
    forms_of,
    noting,
    seeking,
    starting_from,
    with_effect,
    with_state,
)
from goap.planning.explain.probing import Prober
from goap.planning.explain.state_space import Explorer
from goap.planning.formats.domain.claims import StepOrder
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema, Effect, Problem
from goap.planning.model.trajectories import TrajectoryConstraint
from goap.planning.solving.portfolio import UndefinedGoalError
from goap.planning.validate.course import Course
from goap.planning.validate.replay import Replay, describe_false, verify_steps
from goap.planning.validate.state import State, UndefinedError
from goap.planning.validate.timed.verdicts import replayed
from goap.planning.validate.trajectories import first_breach
from goap.testing.sampling import sample, shortened
from goap.testing.strategies import choices, walk

Steps: TypeAlias = tuple[Step, ...]

_BLIND, _INFORMED, _IN_PYTHON, _PATHS = 20_000, 1000, 400, 200
"""States, and sequences of steps, for each second of the time limit."""
_LONGEST_WALK = 60


@dataclass(frozen=True, slots=True)
class Effort:
    """The time, the seed and the number of random walks that one check may use."""

    prober: Prober
    seed: int
    walks: int
    share: float = 1
    """Of the usual work."""

    def allows(self, each_second: int) -> int | None:
        return self.prober.effort(max(round(each_second * self.share), 1))

    def ask(self, problem: Problem) -> Result | None:
        return self.prober.ask(problem, self.allows(_BLIND))

    def sample(self, longest: int, fault_in: Callable[[list[int]], Steps | None]) -> Steps | None:
        """Tries the choices of random walks, and of one at least."""
        return sample(choices(longest), fault_in, max(self.walks, 1), self.prober, self.seed)


class Found(NamedTuple):
    """With no steps and no proof, `tried` says how far the claim was tested."""

    steps: Steps | None = None
    fault: str = ""
    is_proven: bool = False
    """That there is no failure; or, with steps, that none is shorter."""
    tried: str = ""
    remark: str = ""


PropertyCheck: TypeAlias = Callable[[Problem, Effort], Found]


def never(problem: Problem, effort: Effort, bad: ex.Expression, is_strict: bool = True) -> Found:
    """Looks for a shortest way to a state where `bad` holds or, if strict, has no meaning."""
    hunt, prober = seeking(counting_steps(problem), bad), effort.prober
    solve = partial(prober.solve, hunt, undefined_goal="error at once" if is_strict else "false")
    steps: Steps | None
    expanded, walked = 0, 0

    def is_bad(state: State) -> bool:
        try:
            return bool(state.evaluate(bad, {}))
        except UndefinedError:
            return is_strict

    def ends_badly(steps: Steps) -> bool:
        replay = Replay(hunt)
        with suppress(UndefinedError):
            return not replay.run(steps, ex.TRUE) and is_bad(replay.state)
        return False

    def first_bad(drawn: list[int]) -> Steps | None:
        nonlocal walked
        ends = (walk(explorer, drawn[:length]) for length in range(len(drawn) + 1))
        found = next((steps for steps, state in ends if is_bad(explorer.states[state])), None)
        walked += 1
        return found

    if is_bad(State(hunt)):
        return Found((), is_proven=True)
    try:
        result = solve("optimal", 1 / 3, effort.allows(_BLIND), "blind")
        expanded = result.stats.expanded
        if result.status == "unknown":
            result = solve("auto", 1 / 2, effort.allows(_INFORMED))
        steps = None if result.plan is None else result.plan.steps
        if result.status in ("unsolvable", "optimal"):
            return Found(steps, is_proven=True)
    except UndefinedGoalError as error:
        steps = error.args[0]
    if steps is None and effort.walks:
        with suppress(LimitError):
            explorer = Explorer(hunt, prober.meter())
            steps = effort.sample(_LONGEST_WALK, first_bad)
    if steps is None:
        tried = f"the {expanded:,} nearest states and {walked} random walks" if expanded else ""
        return Found(tried=tried)
    return Found(shortened(steps, ends_badly, prober))


def always(condition: ex.Expression, problem: Problem, effort: Effort) -> Found:
    found = never(problem, effort, negated(condition))
    return _with_fault(found, condition, problem, "")


def at_end(condition: ex.Expression, problem: Problem, effort: Effort) -> Found:
    bad = ex.conjunction([problem.goal, negated(condition)])
    found = never(problem, effort, bad)
    if found.steps is not None and not verify_steps(problem, found.steps).valid:
        # It was the goal that had no meaning there, which only makes that no plan.
        found = never(problem, effort, bad, is_strict=False)
    return _with_fault(found, condition, problem, "a plan ends where ")


def watching(order: StepOrder, problem: Problem) -> tuple[Problem, ex.Read]:
    """`first` marks its objects as seen, and `then` raises the flag where they are not."""
    own = {p.name: ex.Parameter(hidden(p.name), p.type) for p in order.variables}
    seen = ex.Read(hidden("seen"), tuple(ex.Variable(p.name) for p in own.values()))
    flag, loop = ex.Read(hidden("too soon")), tuple(own.values())
    problem = with_state(problem, seen.name, False, *(p.type for p in loop))
    problem = with_state(problem, flag.name, False)

    def term(arg: str) -> ex.Expression:
        return ex.Variable(own[arg].name) if arg in own else ex.Object(arg)

    def matches(action: ActionSchema, pattern: Step) -> ex.Expression:
        pairs = zip(action.parameters, pattern.args, strict=True)
        return ex.conjunction(
            ex.Compare("==", ex.Variable(p.name), term(arg)) for p, arg in pairs if arg != ANY
        )

    for action in forms_of(problem, order.first.action):
        effect = Effect(seen, "=", ex.TRUE, matches(action, order.first), loop)
        problem = with_effect(problem, action.name, effect)
    for action in forms_of(problem, order.then.action):
        is_early = ex.conjunction([matches(action, order.then), ex.Not(seen)])
        effect = Effect(flag, "=", ex.TRUE, is_early, loop)
        problem = with_effect(problem, action.name, effect, at_start=True)
    return problem, flag


def in_order(order: StepOrder, problem: Problem, effort: Effort) -> Found:
    own = dict(order.variables)
    then = Step(order.then.action, tuple(ANY if arg in own else arg for arg in order.then.args))
    problem, flag = watching(order, problem)
    found = never(problem, effort, flag)
    if not found.steps:
        result = effort.ask(seeking(*noting(problem, then))) if effort.walks else None
        if result is not None and not result:
            return found._replace(remark=f"but no step like {then} can ever be taken")
        return found
    objects = {v: o for v, o in zip(order.then.args, found.steps[-1].args, strict=True) if v in own}
    first = Step(order.first.action, tuple(objects.get(arg, arg) for arg in order.first.args))
    return found._replace(fault=f"{found.steps[-1]} comes with no {first} before it")


def over_time(rule: TrajectoryConstraint, problem: Problem, effort: Effort) -> Found:
    """`eventually` is claimed of every plan, and the others of every sequence of steps."""
    watched, invariant, owed = monitored(problem, rule)
    found = at_end(owed, watched, effort) if owed != ex.TRUE else always(invariant, watched, effort)
    if found.steps is None:
        return found
    steps = [Step(problem.actions[it.action].answers or it.action, it.args) for it in found.steps]
    states = Course(replace(problem, trajectory=FrozenDict({rule.name: rule})), found.steps).states
    with suppress(UndefinedError):
        if failure := first_breach(states, steps):
            return found._replace(fault=f"it is not so that {failure.condition}")
    return found


def no_dead_ends(problem: Problem, effort: Effort) -> Found:
    prober, fault = effort.prober, "from here, no sequence of steps reaches the goal"
    if problem.goal == ex.TRUE:
        raise InputError("with no hard goal, no state is a dead end")
    problem = counting_steps(problem)
    explorer = Explorer(problem, prober.meter())
    explored: list[int] = []
    with suppress(LimitError):
        nearest = explorer.breadth_first(prober.part(1 / 3).check)
        explored += islice(nearest, effort.allows(_IN_PYTHON))
    alive = _reaching_a_goal(explorer, explored)
    if len(explored) == len(explorer.states):
        dead = next((number for number in explored if number not in alive), None)
        return Found(None if dead is None else explorer.path_to(dead), fault, is_proven=True)
    undecided: set[int] = set()

    def is_dead(number: int) -> bool:
        if number in alive or number in undecided:
            return False
        result = effort.ask(starting_from(problem, explorer.states[number].changes))
        (undecided if result is None else alive if result else set()).add(number)
        return result is not None and not result

    def dead_end_of(drawn: list[int]) -> Steps | None:
        steps, state = walk(explorer, drawn)
        return steps if is_dead(state) else None

    def ends_dead(steps: Steps) -> bool:
        state: int | None = 0
        for step in steps:
            moves = [] if state is None else explorer.moves(state)
            state = next((move.target for move in moves if move.step == step), None)
        return state is not None and is_dead(state)

    for number in explored[: max(effort.walks, 1)]:
        if is_dead(number):
            return Found(explorer.path_to(number), fault, is_proven=not undecided)
    steps = effort.sample(_LONGEST_WALK // 2, dead_end_of)
    if steps is not None:
        return Found(shortened(steps, ends_dead, prober), fault)
    unsure = f", with {len(undecided)} more undecided" if undecided else ""
    return Found(tried=f"{len(alive):,} states{unsure}" if alive else "")


def every_plan(
    fault_in: Callable[[Problem, Steps], str | None], problem: Problem, effort: Effort
) -> Found:
    """All short plans, the shortest first; then random beginnings, finished by the planner."""
    prober, count = effort.prober, 0
    explorer, paths = Explorer(problem, prober.meter()), deque[tuple[Steps, int]]([((), 0)])
    budget, searching = effort.allows(_PATHS), prober.part(1 / 3)
    while paths and searching.left and (budget is None or (budget := budget - 1) >= 0):
        steps, state = paths.popleft()
        if explorer.is_goal(state):
            count += 1
            if fault := fault_in(problem, steps):
                return Found(steps, fault, is_proven=True)
        paths += (((*steps, move.step), move.target) for move in explorer.moves(state))
    if not paths:
        return Found(is_proven=True)

    def bad_plan(drawn: list[int]) -> Steps | None:
        nonlocal count
        steps, state = walk(explorer, drawn)
        result = effort.ask(starting_from(problem, explorer.states[state].changes))
        if result is None or result.plan is None:
            return None
        count += 1
        return (*steps, *result.plan) if fault_in(problem, (*steps, *result.plan)) else None

    def still_fails(steps: Steps) -> bool:
        return verify_steps(problem, steps).valid and bool(fault_in(problem, steps))

    found = effort.sample(_LONGEST_WALK // 2, bad_plan)
    if found is None:
        return Found(tried=f"{count:,} plans" if count else "")
    found = shortened(found, still_fails, prober)
    fault = fault_in(problem, found) or "the predicate failed, but not when asked again"
    return Found(found, fault)


def best_plan(
    fault_in: Callable[[Problem, Steps], str | None], problem: Problem, effort: Effort
) -> Found:
    actions = {name: action for name, action in problem.actions.items() if action.answers is None}
    as_planned = replace(problem, actions=FrozenDict(actions))
    result = effort.prober.solve(as_planned, share=effort.share / 2)
    if result.plan is not None and (fault := fault_in(problem, result.plan.steps)):
        return Found(result.plan.steps, fault)
    is_settled = result.status in ("optimal", "unsolvable")
    return Found(is_proven=is_settled, tried="a plan that is not proven best" if result else "")


def false_after(condition: ex.Expression, problem: Problem, steps: Steps = ()) -> str | None:
    if problem.timing:
        return false_in(condition, replayed(problem, steps).state)
    replay = Replay(problem)
    replay.run(steps, ex.TRUE)
    return false_in(condition, replay.state)


def false_in(condition: ex.Expression, state: State) -> str | None:
    """The part of the condition that is false, with the values that it saw."""
    replay = Replay(state.problem)
    replay.state = state
    try:
        failure = replay.check(condition, {}, "goal")
    except UndefinedError as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        return error.reason
    return describe_false(str(failure.condition), failure.values) if failure else None


def negated(condition: ex.Expression) -> ex.Expression:
    if isinstance(condition, ex.Callback):
        return replace(condition, function=lambda state: not condition.function(state))
    return ex.Not(condition, place=condition.place)


def _with_fault(found: Found, condition: ex.Expression, problem: Problem, lead: str) -> Found:
    if found.steps is None:
        return found
    if (fault := false_after(condition, problem, found.steps)) is None:
        raise InputError("the condition gave two different answers for one state")
    return found._replace(fault=lead + fault)


def _reaching_a_goal(explorer: Explorer, explored: list[int]) -> set[int]:
    into: dict[int, list[int]] = {}
    for number in explored:
        for move in explorer.moves(number):
            into.setdefault(move.target, []).append(number)
    pending = [number for number in explored if explorer.is_goal(number)]
    alive = set(pending)
    while pending:
        sources = set(into.get(pending.pop(), ())) - alive
        alive |= sources
        pending += sources
    return alive
