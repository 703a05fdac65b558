"""What is shown of each kind of object."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import singledispatch
from typing import Any

from goap.api.explaining import explain
from goap.core.clock import DAY_MINUTES
from goap.core.errors import shorten
from goap.core.explanation import CUT_SHORT, Explanation, chain_as_text
from goap.core.numbers import format_number
from goap.core.plan import Plan
from goap.core.rendering import render_entry, render_value
from goap.core.result import Result
from goap.core.schedule import Schedule
from goap.planning.explain.choices import Alternatives, Contrast
from goap.planning.model.expressions import TRUE, Arithmetic, Expression, Number, conjuncts
from goap.planning.model.problem import (
    ANY_OBJECT,
    ActionSchema,
    Effect,
    Problem,
    StateTable,
    Timing,
)
from goap.planning.model.rendering import render
from goap.planning.validate.course import Course
from goap.planning.validate.plans import as_assumed
from goap.scheduling.model.shop import Shift, Shop
from goap.scheduling.questions.answers import Answer
from goap.scheduling.solving.checking import check_shop
from goap.views import charts, graphs, plan_timelines, timelines
from goap.views.blocks import Block, Heading, Text, table_of

_EXPLAINING_SECONDS = 5
_MOST_ORDERS = 12


@singledispatch
def blocks_of(subject: Any) -> Iterator[Block]:
    """`goap.testing` registers its own classes."""
    # Only a run is left, and its package takes too long to load for every page.
    from goap.views.runs import run_blocks

    yield from run_blocks(subject)


@blocks_of.register
def _problem(problem: Problem) -> Iterator[Block]:
    yield Text(problem.description, problem.name)
    types = (kind for kind in problem.types.values() if kind.name != ANY_OBJECT)
    yield from table_of({"type": t.name, "objects": shorten(", ".join(t.objects))} for t in types)
    yield from table_of(map(_state_row, problem.state.values()))
    yield from table_of(_action_row(it, bool(problem.timing)) for it in problem.actions.values())
    for name, derived in problem.derived.items():
        entry = render_entry(name, (p.name for p in derived.parameters))
        yield Text(f"`{render(derived.body)}`", f"{entry} is")
    for name, constraint in problem.constraints.items():
        yield Text(f"`{render(constraint.condition)}`", f"always ({name}):")
    yield from (Text(rule.words(), f"{name}:") for name, rule in problem.trajectory.items())
    for name, wish in problem.soft_goals.items():
        yield Text(f"`{render(wish.condition)}`", f"worth {format_number(wish.worth)} ({name}):")
    yield Text(f"`{shorten(render(problem.goal), 1000)}`", "goal:")
    yield from _timing(problem.timing) if problem.timing else ()
    yield from (Text(note, "note:") for note in problem.notes)


@blocks_of.register
def _shop(shop: Shop) -> Iterator[Block]:
    yield Text(f"{len(shop.jobs):,} orders, {len(shop.operations):,} operations", shop.name)
    least: dict[str | None, int] = {}
    for operation in shop.operations.values():
        mode = min(operation.modes, key=lambda mode: mode.minutes)
        for name in mode.resources:
            least[name] = least.get(name, 0) + mode.minutes
    yield from table_of(
        {
            "resource": name,
            "capacity": resource.capacity,
            "hours_a_week": resource.shifts and f"{_weekly_minutes(resource.shifts) / 60:g}",
            "minutes_of_work_if_all_take_the_fastest": least.get(name, 0),
            "down": ", ".join(
                " to ".join(map(shop.clock.text, span)) for span in resource.downtime[:3]
            ),
        }
        for name, resource in shop.resources.items()
    )
    yield from (Text(note, "note:") for note in shop.notes)


@blocks_of.register
def _result(result: Result) -> Iterator[Block]:
    problem = result._source.problem
    yield Text(result.explanation, f"{result.status}:")
    yield Text(", ".join(result._facts()))
    if result.plan is not None:
        yield from plan_blocks(problem, result.plan)
    elif isinstance(problem, Problem) and result.status == "unsolvable":
        yield from _reasons(explain(problem, result, time_limit=_EXPLAINING_SECONDS))
    yield from search_blocks(result)


@blocks_of.register
def _plan(plan: Plan) -> Iterator[Block]:
    yield from plan_blocks(plan._source.problem, plan)


@blocks_of.register
def _explanation(explanation: Explanation) -> Iterator[Block]:
    yield Text(explanation.summary, f"{explanation.status}:")
    yield from _reasons(explanation)
    if explanation.plan is not None:
        yield from _steps(explanation._problem, explanation)


@blocks_of.register
def _contrast(contrast: Contrast) -> Iterator[Block]:
    yield Text(contrast.explanation)
    yield from table_of({"": n, "step": step} for n, step in enumerate(contrast.plan or (), 1))


@blocks_of.register
def _alternatives(alternatives: Alternatives) -> Iterator[Block]:
    yield from table_of(
        {"cost": result.cost, "steps": shorten(" ".join(map(str, result.plan or ())), 2000)}
        for result in alternatives
    )
    yield Text(alternatives.explanation)


@blocks_of.register
def _answer(answer: Answer) -> Iterator[Block]:
    yield Text(answer.explanation, f"{answer.status}:")
    for heading, rows in answer._tables():
        yield Heading(heading)
        yield from table_of(rows)


def plan_blocks(problem: Problem | Shop | None, plan: Plan) -> Iterator[Block]:
    if isinstance(problem, Problem) and problem.timing:
        yield from _steps(problem, explanation := explain(problem, plan))
        yield from map(Text, explanation.delays)
    elif isinstance(problem, Problem):
        yield from _steps(problem, explain(problem, plan, time_limit=_EXPLAINING_SECONDS))
        yield from charts.numbers(problem, Course(as_assumed(problem, plan), plan))
        yield from plan_timelines.of_a_plan(plan) if isinstance(plan, Schedule) else ()
    elif isinstance(plan, Schedule):
        if problem is not None and (checked := check_shop(problem, plan)[1]):
            yield from timelines.of_a_shop(checked, plan)
        yield from schedule_tables(plan, _MOST_ORDERS)
    else:
        yield from table_of({"": number, "step": step} for number, step in enumerate(plan, 1))


def schedule_tables(schedule: Schedule, most_orders: int | None) -> Iterator[Block]:
    orders = sorted(schedule.rows("orders"), key=lambda row: -(row["minutes_late"] or 0))
    shown = orders[:most_orders]
    if orders:
        latest = f"The {len(shown)} latest of {len(orders):,} orders"
        yield Heading("Orders" if shown == orders else latest)
    yield from table_of(shown or schedule.rows())
    if changes := schedule.rows("changes"):
        yield Heading(f"Changes: {len(changes):,}")
        yield from table_of(changes[:most_orders])


def search_blocks(result: Result) -> Iterator[Block]:
    source = result._source
    is_by_a_star = isinstance(source.problem, Problem) and not source.problem.timing
    if is_by_a_star and source.heuristic and result.status == "optimal":
        yield from graphs.search(as_assumed(source.problem, result.plan or ()), source.heuristic)
    yield from charts.cost_and_bound(source.trail)


def _reasons(explanation: Explanation) -> Iterator[Block]:
    if explanation.chain:
        yield Text(chain_as_text(explanation.chain), "missing:")
    if explanation.conflict:
        yield Text(str(explanation.conflict), "conflict:")
    yield from (Text(fix.text, "fix:") for fix in explanation.fixes)
    yield from map(Text, explanation.delays)
    if not explanation.is_complete and explanation.plan is None:
        yield Text(CUT_SHORT)


def _steps(problem: Problem, explanation: Explanation) -> Iterator[Block]:
    plan = Plan(()) if explanation.plan is None else explanation.plan
    if problem.timing and isinstance(plan, Schedule):
        yield from _timed_steps(problem.timing, plan, explanation._purposes())
        return
    course = Course(as_assumed(problem, plan), plan)
    columns = zip(plan, course.costs, course.changes, explanation._purposes(), strict=True)
    yield from table_of(
        {
            "": number,
            "step": step,
            "cost": format_number(cost),
            "changes": shorten("\n".join(f"`{change.outcome}`" for change in changes), 600),
            "gives": purpose,
        }
        for number, (step, cost, changes, purpose) in enumerate(columns, 1)
    )
    if explanation.swaps:
        yield Text(shorten(", ".join(f"{a} and {b}" for a, b in explanation.swaps)), "could swap:")
    if not explanation.is_complete:
        yield Text(CUT_SHORT)
    yield from graphs.causes(plan, explanation.links)


def _timed_steps(timing: Timing, plan: Schedule, purposes: list[str]) -> Iterator[Block]:
    yield from table_of(
        {"": step.step, "step": step, "start": step.start, "end": step.end}
        | {"critical": "yes" if step.critical else "", "gives": purpose}
        for step, purpose in zip(plan.scheduled, purposes, strict=True)
    )
    yield from plan_timelines.of_a_timed_plan(timing, plan)


def _timing(timing: Timing) -> Iterator[Block]:
    yield from table_of(
        {"at": timing.text(at), "the_world_does": _effects(effects)}
        for at, effects in timing.timeline
    )
    if timing.deadline is not None:
        yield Text(timing.text(timing.deadline), "deadline:")
    yield Text(" then ".join(map(str, timing.objective)), "objective:")


def _state_row(table: StateTable) -> dict[str, str]:
    start = [] if table.default is None else [render_value(table.default)]
    for args, value in list(table.entries.items())[:20]:
        start += [f"{', '.join(args)}: {render_value(value)}" if args else render_value(value)]
    text = shorten("; ".join(start if table.subscripts else start[-1:]), 160)
    return {"state": f"`{render_entry(table.name, table.subscripts)}`", "at_the_start": text}


def _action_row(action: ActionSchema, is_timed: bool) -> dict[str, str]:
    parameters = ", ".join(parameter.name for parameter in action.parameters)
    row = {
        "action": f"{action.name}({parameters})" if parameters else action.name,
        "needs": _conditions(action.precondition),
        "does": _effects(action.effects),
        "cost": render(action.cost),
    }
    if is_timed:
        bounds = filter(None, (action.duration, action.longest))
        row["needs_throughout"] = _conditions(action.during)
        row["needs_at_its_end"] = _conditions(action.at_end)
        row["does_at_its_start"] = _effects(action.at_start or ())
        row["duration"] = " to ".join(map(render, bounds))
    return row


def _conditions(condition: Expression) -> str:
    return "\n".join(f"`{render(part)}`" for part in conjuncts(condition))


def _effects(effects: Iterable[Effect]) -> str:
    return "\n".join(f"`{_effect(effect)}`" for effect in effects)


def _effect(effect: Effect) -> str:
    text = f"{render(effect.target)} {effect.operation} {render(effect.value)}"
    match effect.operation, effect.value:
        case "+=", Number() | Arithmetic(_, (Number(0), *_)):
            text = text.replace(" += -", " -= ")
    text += "".join(f" for {name} in {kind}" for name, kind in effect.parameters)
    return text if effect.condition == TRUE else f"{text} if {render(effect.condition)}"


def _weekly_minutes(shifts: Iterable[Shift]) -> int:
    """Shifts may overlap, and a dated one is no part of the usual week."""
    worked = {
        (shift.weekday * DAY_MINUTES + minute) % (7 * DAY_MINUTES)
        for shift in shifts
        if shift.day is None
        for minute in range(shift.start, shift.end)
    }
    return len(worked)
