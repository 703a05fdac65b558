"""Lints that only read the domain."""

from __future__ import annotations

from collections.abc import Iterator

from goap.core.rendering import render_value
from goap.planning.formats.domain.claims import Claims
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema, Derived, Effect, Problem
from goap.planning.model.rendering import render
from goap.testing.lints.findings import Finding


def unused_names(problem: Problem, claims: Claims) -> Iterator[Finding]:
    roots = [problem.goal, *(scenario.problem.goal for scenario in claims.scenarios)]
    roots += [claim.condition for claim in claims.properties]
    roots += [constraint.condition for constraint in problem.constraints.values()]
    roots += [soft_goal.condition for soft_goal in problem.soft_goals.values()]
    roots += [it for action in problem.actions.values() for it in _inputs(action)]
    changes = (effect for event in problem.timeline for effect in event.effects)
    roots += [it for effect in changes for it in (effect.value, effect.condition)]
    rules = [*problem.trajectory.values(), *filter(None, (it.rule for it in claims.properties))]
    roots += [condition for rule in rules for condition in rule.conditions()]
    # What a step finds out may be for a handler alone.
    read = problem.names_read(roots) | {name for name, _ in problem.unknown}
    for name, table in (problem.state | problem.derived).items():
        if name not in read:
            yield Finding("never-read", name, f"nothing reads `{name}`", table.place)


def unwritten_names(problem: Problem, claims: Claims) -> Iterator[Finding]:
    written = {it.entry[0] for it in claims.ranges} | problem.changing
    written |= {*problem.learned, *problem.unknown_tables, *(name for name, _ in problem.unknown)}
    growing = {name for name, kind in problem.types.items() if kind.grows}
    written |= {name for name, table in problem.state.items() if growing & {*table.subscripts}}
    for start in problem, *(scenario.problem for scenario in claims.scenarios):
        for name, table in start.state.items():
            values = table.default, *table.entries.values()
            if any(value is not None and value is not False for value in values):
                written.add(name)
    for name, table in problem.state.items():
        if name not in written:
            value = render_value(table.default)
            message = f"no effect sets `{name}`, and it starts {value}, so it is always {value}"
            yield Finding("never-written", name, message, table.place)


def unused_parameters(problem: Problem) -> Iterator[Finding]:
    for action in problem.actions.values():
        yield from _unused(action, [*_inputs(action), *(e.target for e in action.all_effects)])
    for derived in problem.derived.values():
        yield from _unused(derived, [derived.body])


def _unused(owner: ActionSchema | Derived, parts: list[ex.Expression]) -> Iterator[Finding]:
    used = {variable for part in parts for variable in ex.free_variables(part)}
    for parameter, _ in owner.parameters:
        if parameter not in used:
            message = f"`{owner.name}` does not use its parameter `{parameter}`"
            yield Finding("unused-parameter", owner.name, message, owner.place)


def stale_reads(problem: Problem) -> Iterator[Finding]:
    """Effects happen at once, which surprises whoever reads them from the top down."""
    for name, action in problem.actions.items():
        for number, effect in enumerate(action.effects):
            writers = (e for e in action.effects[:number] if _reads(problem, action, effect, e))
            if writer := next(writers, None):
                message = (
                    f"in `{name}`, the effect on `{render(effect.target)}` sees "
                    f"`{render(writer.target)}` as it was before the step, not as the effect "
                    "above leaves it; if that is meant, put it first"
                )
                place = effect.place if str(effect.place) else action.place
                yield Finding("stale-read", name, message, place)


def _reads(problem: Problem, action: ActionSchema, effect: Effect, writer: Effect) -> bool:
    # The effects of one `if` share its test, which is plainly made before any of them.
    shared = ex.conjuncts(writer.condition)
    tests = [part for part in ex.conjuncts(effect.condition) if part not in shared]
    own = {parameter.name for parameter in action.parameters}

    def may_be(one: ex.Expression, other: ex.Expression) -> bool:
        return one == other or not {*ex.free_variables(one), *ex.free_variables(other)} <= own

    for part in effect.value, *effect.target.args, *tests:
        for read in (node for node in ex.walk(part) if isinstance(node, ex.Read)):
            if read.name == writer.target.name:
                if all(map(may_be, read.args, writer.target.args)):
                    return True
            elif read.name in problem.derived and writer.target.name in problem.names_read([read]):
                return True
    return False


def _inputs(action: ActionSchema) -> Iterator[ex.Expression]:
    """Whatever it reads. To add to a number is not to read it."""
    yield from filter(None, (action.precondition, action.cost, action.duration, action.approval))
    yield from (resource for resource, _ in action.resources)
    yield from filter(None, (action.during, action.at_end, action.end_cost, action.longest))
    for effect in action.all_effects:
        yield from (effect.value, effect.condition, *effect.target.args)
    if action.model:
        yield from action.model.inputs.values()
    yield from (arg for read in action.learns.values() for arg in read.args)
