"""`bridge`: where no action provides something that the goal needs, a model proposes a step."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from goap.api.solving import solve
from goap.core.amendments import PLACE, Amendment, Proposal
from goap.core.budgets import Budget
from goap.core.errors import InputError, shorten
from goap.core.frozen import FrozenDict
from goap.core.result import Result
from goap.core.runtime.meter import LimitError, Meter
from goap.llm.briefings import describe_problem
from goap.llm.client import ATTEMPTS, BudgetedClient, total
from goap.llm.models import ModelLike, resolve_model
from goap.llm.schemas import ReplyError, as_json, one_of, parse, prompt_for, record, room_after
from goap.planning.compilations.knowledge import with_any_answer
from goap.planning.compilations.variants import without_constraints
from goap.planning.explain.needs import assignment_of, trace
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.formats.proposals import as_domain_file
from goap.planning.formats.requests import RULED_OUT, with_proposals
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.planning.model.rendering import render

_MOST_GAPS, MOST_STEPS, _GREATEST_COST = 30, 30, 10**6
BRIEF = """A planner cannot reach its goal, since no action provides some things that are needed. \
Propose steps that a person could really take to provide them: as few as will do, and none if \
there is no honest way. Reply in JSON, as {"steps": [...]}. A step has a `name`, a \
`description` of one sentence, what it `achieves` (one of the missing conditions), a list \
of the conditions that it `needs` first, in the same syntax, and a whole number as its `cost`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Bridge:
    """It is true in an `if` when `problem` has a plan, with proposed steps or without."""

    status: Literal["not needed", "proposed", "declined"]
    explanation: str
    gap: tuple[str, ...]
    """Conditions that would help, and that no action provides."""
    problem: Problem = field(repr=False)
    """With the proposed steps as actions. A plan that takes any is marked with `assumptions`."""
    usage: dict[str, Any]

    def __bool__(self) -> bool:
        return self.status != "declined"

    def to_yaml(self) -> str:
        """The proposed steps as a domain file, to include or to paste from."""
        return as_domain_file(self.problem.amendment.proposals if self.problem.amendment else ())

    def to_dict(self) -> dict[str, Any]:
        said = {"status": self.status, "explanation": self.explanation}
        return said | {"gap": list(self.gap), "usage": self.usage}


class DeclinedError(Exception):
    """No step is proposed, for the reason that is given."""


def bridge(
    problem: Problem,
    model: ModelLike | None = None,
    *,
    time_limit: float = 60,
    budget: Budget | None = None,
) -> Bridge:
    """Have a model propose steps for a gap: what the goal needs and no action provides.

    The model is called only if the problem is proven unsolvable for that reason. A time limit is
    no gap, nor is a constraint, a step that a request rules out, or a shortage of some number.

    Args:
        time_limit: Seconds for all searching.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"only a domain's problem can have a gap, not {type(problem).__name__}")
    earlier = problem.amendment or Amendment()
    if earlier.proposals:
        raise InputError("this problem has been bridged already; bridge the original")
    finder = GapFinder(problem, time_limit)
    client, gap = BudgetedClient(resolve_model(model), budget, earlier.calls), dict[str, str]()
    status: Any = "not needed"
    explanation = "the domain's own actions reach the goal"
    try:
        if (result := finder.solve(problem)).plan is None:
            gap = finder.gap(result)
            proposals = _propose(finder, gap, client)
            amendment = replace(earlier, proposals=proposals, calls=tuple(client.calls))
            problem = replace(with_proposals(problem, proposals), amendment=amendment)
            status, explanation = "proposed", _describe(gap)
    except DeclinedError as reason:
        status, explanation = "declined", str(reason)
    usage = total(client.calls[len(earlier.calls) :])
    return Bridge(
        status=status, explanation=explanation, gap=tuple(gap), problem=problem, usage=usage
    )


class GapFinder:
    """Finds the conditions that the goal needs and no action provides, within a time limit."""

    def __init__(self, problem: Problem, seconds: float) -> None:
        self.problem, self._seconds = problem, seconds

    def solve(self, problem: Problem) -> Result:
        result = solve(problem, "fast", time_limit=max(self._seconds, 0))
        self._seconds -= result.stats.seconds
        if result.stats.stopped_by == "interrupt":
            raise KeyboardInterrupt
        if result.status == "unknown":
            raise DeclinedError(f"{result.explanation}, which does not show a gap")
        return result

    def gap(self, failed: Result) -> dict[str, str]:
        """Each missing condition, with the effect that would provide it."""
        problem, derived = self.problem, dict(self.problem.derived)
        if RULED_OUT in derived:
            derived[RULED_OUT] = replace(derived[RULED_OUT], body=ex.FALSE)
        rules = [*problem.constraints, *problem.trajectory]
        unruly = replace(without_constraints(problem, rules), derived=FrozenDict(derived))
        if (rules or RULED_OUT in derived) and self.solve(unruly):
            raise DeclinedError(f"a rule is in the way, and that is no gap: {failed.explanation}")
        try:
            needs = trace(with_any_answer(unruly), Meter(max(self._seconds, 0)))[1]
        except LimitError:
            raise DeclinedError("the time ran out while a gap was looked for") from None
        needs = [need for need in needs if self._may_be_assigned(need.condition)]
        missing = [need.condition for need in needs if not need.is_provided]
        missing = missing if any(assignment_of(problem, it) for it in missing) else []
        # Steps that each wait for another provide nothing either.
        missing = missing or [need.condition for need in needs if _is_in_a_circle(need)]
        gap = {render(it): _effect(it) for it in missing if assignment_of(problem, it)}
        stand_ins = [Proposal(f"gap {n}", "", (), it, 1) for n, it in enumerate(gap.values())]
        at_best = self.solve(with_proposals(problem, stand_ins)) if gap else failed
        if at_best.plan is None:
            raise DeclinedError(f"no missing step would mend this: {at_best.explanation}")
        taken = {step.action for step in at_best.plan}
        used = {stand_in.effect for stand_in in stand_ins if stand_in.name in taken}
        likeliest = sorted(gap, key=lambda condition: gap[condition] not in used)
        return {condition: gap[condition] for condition in likeliest[:_MOST_GAPS]}

    def _may_be_assigned(self, condition: ex.Expression) -> bool:
        """No step may claim to know what is unknown, nor make it so by saying it."""
        unknown = {name for name, _ in self.problem.unknown}
        world = {name for name, table in self.problem.state.items() if not table.is_monitor}
        own = (world | self.problem.derived.keys()) - unknown
        return all(read.name in own for read in ex.reads(condition))


def _is_in_a_circle(need: Any) -> bool:
    seen, pending = set(), [need]
    while pending:
        for other in (need for _, lacking in pending.pop().ways for need in lacking):
            if other is need:
                return True
            pending += [] if id(other) in seen else [other]
            seen.add(id(other))
    return False


def fields_of_a_step(gap: Iterable[str]) -> dict[str, Any]:
    fields = {"name": str, "description": str, "achieves": one_of(gap)}
    return fields | {"needs": list[str], "cost": int}


def opening_turns(problem: Problem, gap: Collection[str]) -> list[str]:
    named = {word for condition in gap for word in re.findall(r"[\w-]+", condition)}
    wanted = f"Goal: {shorten(render(problem.goal), 600)}\nMissing: {as_json(list(gap))}"
    return [f"{BRIEF}\n\n{describe_problem(problem, named)}", wanted]


def _propose(
    finder: GapFinder, gap: dict[str, str], client: BudgetedClient
) -> tuple[Proposal, ...]:
    problem = finder.problem
    step: Any = record(fields_of_a_step(gap), "step")
    shape = record({"steps": list[step]})
    turns = opening_turns(problem, gap)
    room = 300 + 60 * len(gap)
    for _ in range(ATTEMPTS):
        reply = client.call(prompt_for("bridge", turns, shape, room))
        room = room_after(reply, room)
        try:
            steps = parse(reply, shape)["steps"]
            if not steps:
                raise DeclinedError(f"{_describe(gap)}, and the model sees no way to")
            if len(steps) > MOST_STEPS:
                raise ReplyError(f"it has more than {MOST_STEPS} steps")
            proposals = tuple(read_proposal(problem, gap, step) for step in steps)
            result = finder.solve(with_proposals(problem, proposals))
            if result.plan is not None:
                return proposals
            fault = f"with those steps, {result.explanation}"
        except (ReplyError, InputError) as error:
            fault = str(error)
        turns += [shorten(reply.text, 2000), f"No: {fault}. Answer again."]
    raise DeclinedError(f"{_describe(gap)}, and no proposal would do: {fault}")


def read_proposal(problem: Problem, gap: dict[str, str], step: dict[str, Any]) -> Proposal:
    name = "_".join(re.findall(r"[^\W_]+", step["name"].lower()))[:60]
    description = shorten(" ".join(step["description"].split()), 300)
    if not name or not description or not 0 <= step["cost"] <= _GREATEST_COST:
        raise ReplyError(f"a step needs a name, a description, and a cost up to {_GREATEST_COST}")
    pre = tuple(render(parse_condition(problem, text, PLACE)) for text in step["needs"][:20])
    return Proposal(name, description, pre, gap[step["achieves"]], max(step["cost"], 1))


def _effect(condition: ex.Expression) -> str:
    if isinstance(condition, ex.Compare):
        return f"{render(condition.left)} = {render(condition.right)}"
    return render(condition)


def _describe(gap: dict[str, str]) -> str:
    return "no action provides " + shorten(", ".join(f"`{condition}`" for condition in gap), 400)
