"""Which steps of a domain's plan may run at once: its deordering, and what handlers add to that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from goap.core.numbers import Value
from goap.core.plan import Step
from goap.execution.policies import Policy
from goap.planning.model.problem import ActionSchema, Entry, Problem


class _Names(NamedTuple):
    """The names in the state that an action uses, as far as deordering does not see them."""

    reads: set[str]
    writes: set[str]
    hands_over: set[str]
    """To its handler, or to the person who approves it."""
    learns: set[str]

    def depends_on(self, other: _Names) -> bool:
        used = self.reads | self.writes | self.hands_over
        return bool(other.learns & used or other.writes & self.hands_over)


def partial_order(
    problem: Problem,
    policies: Mapping[str, Policy],
    steps: Sequence[Step],
    guesses: Mapping[Entry, Value],
) -> list[tuple[list[int], dict[str, int]]]:
    """For each step, the positions of those that it waits for, and the resources that it holds."""
    from goap.planning.compilations.knowledge import with_knowledge
    from goap.planning.solving.deordering import deorder

    actions = {step.action: problem.actions[step.action] for step in steps}
    names = {name: _names(problem, action, policies[name]) for name, action in actions.items()}
    bindings = [dict(zip(dict(actions[s.action].parameters), s.args, strict=True)) for s in steps]
    positions: dict[str, list[int]] = {}

    def follows(number: int) -> Iterator[int]:
        own, given = steps[number].action, bindings[number]
        for action, earlier in positions.items():
            is_tied = names[own].depends_on(names[action]) or names[action].depends_on(names[own])
            is_tied |= bool(actions[action].adds or actions[own].adds)
            if (
                is_tied
                or action in policies[own].all_outputs
                or own in policies[action].all_outputs
            ):
                yield from earlier
            elif (
                action in policies[own].outputs
                or own in policies[action].outputs
                or names[own].learns & names[action].learns
            ):
                yield from (n for n in earlier if _agree(given, bindings[n]))
        positions.setdefault(own, []).append(number)

    known = with_knowledge(problem, guesses) if problem.unknown else problem
    accesses, direct = deorder(known, steps, follows)
    return [(after, access.resources) for after, access in zip(direct, accesses.of, strict=True)]


def _names(problem: Problem, action: ActionSchema, policy: Policy) -> _Names:
    writes = {effect.target.name for effect in action.effects}
    learns = {read.name for read in action.learns.values()}
    exposed = (problem.constraints[name].condition for name in problem.exposed_to[action.name])
    targets = {id(effect.target) for effect in action.effects}
    own = (it for it in action.expressions() if id(it) not in targets)
    handed = problem.names_read([*policy.expressions.values(), *filter(None, [action.approval])])
    reads = problem.names_read(
        [*own, *exposed, *(a for e in action.effects for a in e.target.args)]
    )
    # An effect on what it finds out is only an assumption.
    return _Names(reads, writes - learns, handed | set(policy.collections), learns)


def _agree(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    return all(second.get(name, arg) == arg for name, arg in first.items())
