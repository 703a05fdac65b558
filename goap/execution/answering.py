"""Folds a person's answer into a run's state."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from goap.core.plan import Step
from goap.execution.event_types import Answered, Asked, CallResult
from goap.execution.migration import Migration
from goap.execution.model_step_state import ABOUT_AN_OPEN_STEP
from goap.execution.step_state import StepState, approval_key

if TYPE_CHECKING:
    from goap.execution.history import History


def apply_answer(history: History, answer: Answered) -> None:
    question, is_yes = history.question, answer["yes"] is True
    assert question is not None
    history.close_question()
    history.observed = None
    history.is_blind &= not is_yes
    about = question["about"]
    who = f"{answer['by']} said no" + (f" ({answer['why']})" if answer["why"] else "")
    if about in ABOUT_AN_OPEN_STEP:
        task = history.active[question["step"]]
        assert task.open_step is not None
        task.open_step.answer(about, answer)
        if about == "model" and not is_yes:
            history.conclude(task, "failed")
            history.bar(task.step, "unavailable", f"{who} to: {question['text']}")
    elif "step" in question:
        _answer_for_step(history, history.tasks[question["step"] - 1], question, answer, who)
    elif about == "bridge":
        _answer_for_bridge(history, [row["name"] for row in question["proposals"]], is_yes, who)
    elif not is_yes:
        history.end_with("failed", f"{who} to: {question['text']}", undo=True)
    elif about == "goal":
        history.is_goal_confirmed = True
    elif about == "plan":
        history.is_plan_approved = True
    elif about == "domain":
        _take_the_new_domain(history, question, answer)
    elif about == "budget":
        history.budget[question["budget"]] = question["proposed"]
    elif about == "no plan":
        _try_again(history, answer["by"])


def _take_the_new_domain(history: History, question: Asked, answer: Answered) -> None:
    migration = Migration(history, question, answer)
    migration.apply()
    history.unsettled = migration.unsettled
    # A step of the same name may now do something else.
    history.digest, history.approvals, history.is_plan_approved = question["digest"], {}, False
    history.outline, history.is_edited = question.get("outline"), True
    history.edits += 1
    history.overrides, history.proposals_allowed, history.gap = {}, Counter(), None
    if "actions" in question:
        history.settings = history.settings | {"actions": question["actions"]}
    history.replan = {"cause": "domain", "reason": "the domain has changed"}


def _answer_for_step(
    history: History, task: StepState, question: Asked, answer: Answered, who: str
) -> None:
    about, is_yes = question["about"], answer["yes"] is True
    if about == "step":
        if not is_yes:
            history.bar(task.step, "rejected", f"{who} to {task.step}")
        elif "inputs" in answer:
            history.amendment = question, answer
        else:
            history.approvals[approval_key(task.step, question)] = answer
    elif about == "check":
        task.has_passed_check = None
        if not is_yes:
            history.conclude(task, "failed")
            task.failure, history.failed[task.step] = question["reason"], "check"
            history.bar(task.step, "check", question["reason"])
    elif is_yes:
        task.phase, task.outcome = "returned", _output_of(answer, question)
    elif about == "input":
        history.conclude(task, "failed")
        history.bar(task.step, "rejected", f"{who} to {task.step}")
    elif about in ("refusal", "manual"):
        history.conclude(task, "failed")
        history.bar(task.step, "refused", f"{task.step} was refused: {task.outcome['message']}")
    else:
        history.requeue(task, 0)


def _output_of(answer: Answered, question: Asked) -> CallResult:
    """A question with one field may be answered with just its value."""
    output, types = answer.get("output"), answer.get("output_types")
    if question["about"] == "input" and len(question["fields"]) == 1 and type(output) is not dict:
        output = dict.fromkeys(question["fields"], output)
        types = types and {"kind": "dict", "each": types}
    return {"output": output, "output_types": types}


def _answer_for_bridge(history: History, names: list[str], is_yes: bool, who: str) -> None:
    if is_yes:
        history.proposals_allowed = Counter(task.step.action for task in history.queue)
        return
    history.disabled.update(names)
    history.may_bridge = False
    history.replan = {"cause": "rejected", "reason": f"{who} to {', '.join(names)}"}


def _try_again(history: History, by: str) -> None:
    """What failed with no effect gets another chance. What may have happened does not."""
    for barred, cause in list(history.failed.items()):
        name = barred.action if isinstance(barred, Step) else barred
        if cause != "check" and name not in history.proposals:
            del history.failed[barred]
            history.banned -= {barred}
            history.disabled -= {barred}
    history.may_bridge = history.needs_a_search = True
    history.replan = {"cause": "retry", "reason": f"{by} said to try again"}
