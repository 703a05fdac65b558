"""Tiny timed domains, and what their plans mean, worked out with none of goap's code."""

from itertools import combinations, product
from typing import NamedTuple

from hypothesis import strategies as st

import goap

FLAGS, HORIZON = "abc", 6


class Act(NamedTuple):
    """A condition is a name and a value, where `n` must be at least that. An effect adds to `n`."""

    pre: dict
    during: dict
    at_start: dict | None
    effect: dict
    duration: int
    cost: int
    holds: bool


class Domain(NamedTuple):
    init: dict
    actions: list
    timeline: dict
    weights: dict
    """The constraint is that the weighted sum of the state is at most `limit`."""
    limit: int
    capacity: int
    goal: dict
    deadline: int | None
    objective: tuple


def _values(most, least=0, numbers=(1, 2)):
    pairs = st.tuples(st.sampled_from(FLAGS), st.booleans())
    pairs = st.one_of(pairs, pairs, pairs, st.tuples(st.just("n"), st.sampled_from(numbers)))
    return st.lists(pairs, min_size=least, max_size=most).map(dict)


def _changes(most, least=0):
    return _values(most, least, (-1, 1, 2))


_ACTS = st.builds(
    Act,
    _values(2),
    _values(1),
    st.one_of(st.none(), _changes(2)),
    _changes(2, 1),
    st.sampled_from([1, 2, 2, 3, 0]),
    st.integers(0, 2),
    st.booleans(),
)
OBJECTIVES = {
    ((0, 1),): "makespan",
    ((1, 0),): "cost",
    ((2, 1),): "2 * cost + makespan",
    ((1, 0), (0, 1)): "cost then makespan",
    ((0, 1), (1, 0)): "makespan then cost",
}


@st.composite
def domains(draw):
    init = {name: draw(st.booleans()) for name in FLAGS} | {"n": draw(st.integers(0, 1))}
    actions = draw(st.lists(_ACTS, min_size=2, max_size=3))
    timeline = draw(st.dictionaries(st.integers(0, 5), _changes(1, 1), max_size=2))
    weights = draw(
        st.dictionaries(st.sampled_from([*FLAGS, "n"]), st.sampled_from([-1, 1]), max_size=3)
    )
    limit = sum(init[name] * weight for name, weight in weights.items()) + draw(st.integers(0, 2))
    # Goals that some effect brings about, since most others have no plan.
    wanted = [pair for act in actions for pair in act.effect.items()]
    goal = dict(draw(st.lists(st.sampled_from(wanted), min_size=1, max_size=3)))
    goal |= {name: not init[name] for name in draw(st.sets(st.sampled_from(FLAGS), max_size=1))}
    deadline, objective = (
        draw(st.none() | st.integers(0, 7)),
        draw(st.sampled_from(list(OBJECTIVES))),
    )
    capacity = draw(st.integers(1, 2))
    return Domain(init, actions, timeline, weights, limit, capacity, goal, deadline, objective)


def build(domain):
    def tests(values):
        return [
            f"n >= {v}" if name == "n" else "not " * (not v) + name for name, v in values.items()
        ]

    def changes(values):
        return [
            f"n += {v}" if name == "n" else "not " * (not v) + name for name, v in values.items()
        ]

    builder = goap.Builder("tiny").init(domain.init).goal(tests(domain.goal))
    for name in domain.init:
        builder.state(name, "int" if name == "n" else "bool")
    for number, act in enumerate(domain.actions):
        builder.action(
            f"x{number}",
            pre=tests(act.pre),
            during=tests(act.during) or None,
            at_start=None if act.at_start is None else changes(act.at_start),
            effect=changes(act.effect),
            duration=act.duration,
            cost=act.cost,
            resources=["crew"] if act.holds else None,
        )
    for at, values in domain.timeline.items():
        builder.timeline(at, changes(values))
    if domain.weights:
        total = " + ".join(f"{weight} * {name}" for name, weight in domain.weights.items())
        builder.constraint("sum", f"{total} <= {domain.limit}")
    builder.deadline(99 if domain.deadline is None else domain.deadline) if (
        domain.deadline is not None or domain.objective == ((1, 0),)
    ) else None
    return builder.resource("crew", domain.capacity).objective(OBJECTIVES[domain.objective]).build()


def _holds(values, state):
    return all(state[name] >= v if name == "n" else state[name] == v for name, v in values.items())


def _after(values, state):
    return state | {name: state[name] + v if name == "n" else v for name, v in values.items()}


class _Use(NamedTuple):
    reads: set
    changes: dict

    def clashes(self, other):
        both = self.changes.keys() & other.changes.keys() - {"n"}
        return both or self.reads & other.changes.keys() or other.reads & self.changes.keys()


def _use(pre, effect, state):
    idle = {name for name, v in effect.items() if name != "n" and state[name] == v}
    return _Use({*pre, *idle}, {name: v for name, v in effect.items() if name not in idle})


class _Running(NamedTuple):
    number: int
    act: Act
    end: object
    pending: _Use | None


def _is_sound(domain, state, running):
    pending = [step for step in running if step.pending]
    for landed in (
        some for count in range(len(pending) + 1) for some in combinations(pending, count)
    ):
        now = state
        for step in landed:
            now = _after(step.pending.changes, now)
        if sum(now[name] * weight for name, weight in domain.weights.items()) > domain.limit:
            return False
        if not all(step in landed or _holds(step.act.during, now) for step in running):
            return False
    return True


def _started(domain, state, running, number, act, now):
    """The state and the running steps after it, and whether it clashes; or `None`."""
    load = sum(step.act.holds for step in running) + 1
    if not _holds(act.pre, state) or (act.holds and act.duration and load > domain.capacity):
        return None
    is_pending = act.at_start is None
    use = _use(act.pre, act.effect if is_pending else act.at_start, state)
    clashes = any(step.pending and use.clashes(step.pending) for step in running)
    step = _Running(number, act, now + act.duration, use if is_pending else None)
    state, running = state if is_pending else _after(act.at_start, state), [*running, step]
    if not _is_sound(domain, state, running):
        return None
    if act.duration:
        return state, running, clashes
    ended = _ended(domain, state, running, step)
    return ended and (*ended[:2], clashes or ended[2])


def _ended(domain, state, running, step):
    rest, use = [other for other in running if other is not step], _use({}, step.act.effect, state)
    clashes = not step.pending and any(it.pending and use.clashes(it.pending) for it in rest)
    state = _after(step.pending.changes if step.pending else step.act.effect, state)
    return (state, rest, clashes) if _is_sound(domain, state, rest) else None


def levels_of(domain, plan):
    """Of pairs of a start and an action's number, in order of start. `None` if it is not valid."""
    state, running, now = domain.init, [], 0
    waiting, events = list(enumerate(plan)), sorted(domain.timeline.items())
    while waiting or running or not _holds(domain.goal, state):
        times = [it.end for it in running] + [it[1][0] for it in waiting] + [at for at, _ in events]
        if not times:
            return None
        now = min(times)
        ending = sorted((it for it in running if it.end == now), key=lambda it: not it.pending)
        was_running = bool(ending)
        while ending:
            outcomes = ((it, _ended(domain, state, running, it)) for it in ending)
            step, outcome = next((pair for pair in outcomes if pair[1]), (None, None))
            if outcome is None or outcome[2]:
                return None
            (state, running, _), ending = outcome, [it for it in ending if it is not step]
        if events and events[0][0] == now and (waiting or running or not was_running):
            effect = events.pop(0)[1]
            use = _use({}, effect, state)
            for step in (it for it in running if it.pending):
                if use.clashes(_Use(step.act.effect.keys() - {"n"}, step.pending.changes)):
                    return None
            state = _after(effect, state)
            if not _is_sound(domain, state, running):
                return None
        while starting := [it for it in waiting if it[1][0] == now]:
            tries = (
                (it, _started(domain, state, running, it[0], domain.actions[it[1][1]], now))
                for it in starting
            )
            step, outcome = next((pair for pair in tries if pair[1]), (None, None))
            if outcome is None or outcome[2]:
                return None
            state, running, _ = outcome
            waiting.remove(step)
    if domain.deadline is not None and now > domain.deadline:
        return None
    cost = sum(domain.actions[number].cost for _, number in plan)
    return tuple(per_cost * cost + per_minute * now for per_cost, per_minute in domain.objective)


def best_levels(domain, most_steps=3):
    """Of all plans of so many steps that start at whole minutes."""
    choices = list(product(range(HORIZON + 1), range(len(domain.actions))))
    plans = [[]]
    for plan in plans:
        if len(plan) < most_steps:
            plans += [[*plan, step] for step in choices if not plan or step[0] >= plan[-1][0]]
    return min(filter(None, (levels_of(domain, plan) for plan in plans)), default=None)


TWO_WAYS = """
actions:
  walk: {effect: there, duration: 30}
  fly: {effect: there, duration: 5, cost: 3}
goal: there
"""
WINDOWS = """
objective: makespan
actions:
  back_up: {effect: saved, duration: 15}
  migrate: {pre: saved, during: window, effect: migrated, duration: 5}
timeline:
  - {at: 12, do: window}
  - {at: 18, do: not window}
  - {at: 30, do: window}
  - {at: 60, do: not window}
goal: migrated
"""
DOOR = """
objective: makespan
types: {crate: [c1, c2]}
resources: {porter: 1}
actions:
  hold: {pre: not open, at_start: open, effect: not open, duration: 20}
  carry: {params: {c: crate}, during: open, effect: "inside[c]", duration: 4, resources: [porter]}
goal: all(inside[c] for c in crate)
"""


def load_text(folder, text):
    (folder / "timed.yaml").write_text(text)
    return goap.load(folder / "timed.yaml")
