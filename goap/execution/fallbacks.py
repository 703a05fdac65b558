"""What a run does when it has no plan: fail, ask a person, or look for a gap to bridge."""

from __future__ import annotations

from copy import copy
from dataclasses import replace

from goap.core.errors import InputError, shorten
from goap.core.frozen import FrozenDict
from goap.core.plan import Step
from goap.execution.bridges import proposals_in, stuck
from goap.execution.event_types import Event
from goap.execution.growth import with_proposal
from goap.execution.history import History
from goap.execution.planning import as_it_stands, planned, search
from goap.execution.rules import Rules
from goap.execution.subjects import Subject
from goap.llm.bridging import DeclinedError, GapFinder
from goap.llm.schemas import ReplyError
from goap.planning.compilations.variants import without_additions
from goap.planning.model.problem import Problem

ON_NO_PLAN = "fail", "ask", "bridge"
_OTHER_WAYS = 'a run may instead wait for a person (on_no_plan="ask") or ask a model ("bridge")'


def next_plan(subject: Subject, history: History, rules: Rules) -> Event:
    rules = rules.given(history)
    if history.gap:
        return _try_the_proposals(history, rules)
    event = subject.plan(history, rules)
    if event["type"] != "failing" or "on_no_plan" not in history.settings:
        return event
    reason, policy = event["reason"], history.settings["on_no_plan"]
    if policy == "fail":
        return event | {"reason": f"{reason}; {_OTHER_WAYS}"}
    if policy == "ask" or not history.may_bridge:
        return stuck(reason)
    try:
        return {"type": "gap_found", "reason": reason, "gap": _gap(history, rules)}
    except (DeclinedError, InputError) as error:
        return stuck(f"{reason}; the model was not asked, since {error}")


def _gap(history: History, rules: Rules) -> dict[str, str]:
    """A model may find a way round a failure, but not round anybody's decision."""
    # By now the run has taken every step that could add objects.
    problem = without_additions(_but_for_decisions(history, rules))
    finder = GapFinder(problem, history.settings["planning_seconds"])
    if (result := finder.solve(finder.problem)).plan is not None:
        raise DeclinedError("what is in the way is a decision, and that is no gap")
    return finder.gap(result)


def _but_for_decisions(history: History, rules: Rules) -> Problem:
    """With what people, the hook or `allow` have ruled out, and without what has failed."""
    lenient, failed = copy(history), history.failed
    lenient.banned = {step for step in failed if isinstance(step, Step)}
    lenient.banned |= {step for step in history.banned if step.action in history.proposals}
    lenient.disabled = {name for name in history.disabled if name in (*failed, *history.proposals)}
    problem = as_it_stands(lenient, rules)
    unhandled = {
        name: action
        for name, action in rules.problem.actions.items()
        if name not in rules.policies and name not in history.proposals
    }
    return replace(problem, actions=FrozenDict(problem.actions | unhandled))


def _try_the_proposals(history: History, rules: Rules) -> Event:
    assert history.gap is not None
    try:
        if not (rows := proposals_in(history, rules)):
            return stuck(f"{history.gap['reason']}; and the model sees no way round it")
        checked = rules.problem
        for row in rows:
            checked = with_proposal(checked, row, rules.tools)
        trial = copy(history)
        trial.proposals = history.proposals | {row["name"]: row for row in rows}
        extended = rules.given(trial)
        problem = as_it_stands(trial, extended)
        result = search(trial, problem)
        if result.stats.stopped_by == "interrupt":
            raise KeyboardInterrupt
        if result.plan is not None:
            event, taken = planned(trial, extended, problem, result.plan, []), {*result.plan}
            event["proposals"] = [row for row in rows if Step(row["name"]) in taken]
            return event
        fault = f"with those steps, {result.explanation}"
    except (ReplyError, InputError) as error:
        fault = str(error)
    return {"type": "output_checked", "step": 0, "fault": shorten(fault, 1000), "breaks": None}
