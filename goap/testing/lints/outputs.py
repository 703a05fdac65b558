"""Lints about what steps find out."""

from __future__ import annotations

from collections.abc import Iterator

from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.testing.lints.findings import Finding


def unasked_steps(problem: Problem) -> Iterator[Finding]:
    unknown = {*problem.unknown_tables, *(name for name, _ in problem.unknown)}
    for name, action in problem.actions.items():
        targets = [read.name for read in action.sets.values()]
        if targets and not action.effects and unknown.isdisjoint(targets):
            message = (
                f"no plan needs `{name}`, since `{targets[0]}` counts as known without it; "
                "list that under `unknown`"
            )
            yield Finding("never-asked", name, message, action.place)


def constraints_on_unfound_objects(problem: Problem) -> Iterator[Finding]:
    """A constraint over all objects of a type is judged on those that the run has so far."""
    for finder in (action for action in problem.actions.values() if action.adds):
        done = {effect.target.name for effect in finder.effects}
        for name, rule in problem.constraints.items():
            loops = (part for part in ex.walk(rule.condition) if isinstance(part, ex.Aggregate))
            kinds = {kind for loop in loops for _, kind in loop.parameters}
            if kinds.isdisjoint(finder.adds.values()):
                continue
            read = problem.names_read([rule.condition])
            for action in problem.actions.values():
                is_about_one = any(problem.types[kind].grows for _, kind in action.parameters)
                waits = not done.isdisjoint(read | problem.names_read([action.precondition]))
                bears_on_it = any(effect.target.name in read for effect in action.effects)
                if bears_on_it and not (action is finder or is_about_one or waits):
                    message = (
                        f"`{action.name}` may come before `{finder.name}`, and constraint "
                        f"{name!r} would then be judged without the objects that this finds; "
                        "give it a precondition that waits"
                    )
                    yield Finding("judged-before-search", action.name, message, action.place)
