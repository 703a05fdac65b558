"""A run's problem with what the run has added: objects, and the steps that a model proposed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from goap.core.amendments import Proposal
from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.execution.event_types import Fields
from goap.execution.history import History
from goap.execution.policies import Offer, Policy
from goap.planning.compilations.variants import with_objects
from goap.planning.formats.requests import with_proposals
from goap.planning.model.open_steps import TEXT, Field, OpenStep
from goap.planning.model.problem import BOOL, Problem

_REPORT = FrozenDict({"achieved": Field(BOOL), "result": Field(TEXT)})
_MOST_TURNS = 8


def grown(problem: Problem, history: History, tools: Iterable[str] = ()) -> Problem:
    """An edit of the domain may leave no place for some. The run then asks about its records."""
    added = {name: objects for name, objects in history.objects.items() if name in problem.types}
    problem = with_objects(problem, added) if added else problem
    for row in history.proposals.values():
        with suppress(InputError):
            problem = with_proposal(problem, row, tools)
    return problem


def proposal_in(row: Fields) -> Proposal:
    return Proposal(row["name"], row["description"], tuple(row["pre"]), row["effect"], row["cost"])


def with_proposal(problem: Problem, row: Fields, tools: Iterable[str]) -> Problem:
    problem = with_proposals(problem, [proposal_in(row)])
    if row["by"] != "model":
        return problem
    step = OpenStep(
        task=f"{row['description']} Say whether that has really been achieved.",
        inputs=FrozenDict(),
        outputs_of=(),
        output=_REPORT,
        sets=FrozenDict(),
        tools=FrozenDict(dict.fromkeys(tools)),
        checks=(),
        max_turns=_MOST_TURNS,
        review=None,
    )
    action = replace(problem.actions[row["name"]], model=step)
    return replace(problem, actions=FrozenDict(problem.actions | {action.name: action}))


def policies_of(
    history: History, problem: Problem, tools: Mapping[str, Offer]
) -> dict[str, Policy]:
    """Of the proposed steps. One whose tool is gone has none, and so is not planned."""
    policies = {}
    for name, row in history.proposals.items():
        action = problem.actions.get(name)
        is_own = action is not None and action.description == row["description"]
        if is_own and (policy := policy_of(row, tools, history.settings["approve_bridges"])):
            policies[name] = policy
    return policies


def policy_of(row: Fields, tools: Mapping[str, Offer], is_gated: bool) -> Policy | None:
    if row["by"] == "person":
        return Policy()
    if row["by"] == "model":
        # The person who approved the step has not seen these calls.
        offers = {n: it._replace(approval="true" if is_gated else None) for n, it in tools.items()}
        pinned = dict.fromkeys(name for it in tools.values() for name in it.policy.parameters)
        return Policy(is_open=True, tools=offers, run_inputs=tuple(pinned))
    if (offer := tools.get(row["tool"])) is None:
        return None
    pinned_inputs = offer.policy.parameters
    return replace(
        offer.policy, parameters=(), run_inputs=pinned_inputs, constants=row["arguments"]
    )
