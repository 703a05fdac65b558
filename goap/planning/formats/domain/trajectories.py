"""Constraints and properties over time: `never`, `only`, `at_most_once` and `eventually`."""

from __future__ import annotations

import re

from goap.core.errors import InputError, Place
from goap.io.documents.nodes import Node, Scalar
from goap.planning.compilations.variants import ANY
from goap.planning.formats.domain.conditions import clauses_of, compile_condition, refuse_callables
from goap.planning.formats.domain.documents import OverTimeSection
from goap.planning.formats.domain.outline import KINDS
from goap.planning.formats.domain.patterns import read_pattern
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.planning.model.trajectories import Occurrence, StepPattern, TrajectoryConstraint

_STEP = re.compile(r"""\(\s*(?:"(?P<quoted>[^"]*)"|(?P<word>[^\s()"]+))(?:"[^"]*"|[^()"])*\)""")


def read_over_time(
    problem: Problem, name: str, section: OverTimeSection, place: Place
) -> TrajectoryConstraint:
    kinds = [kind for kind in KINDS if getattr(section, kind) is not None]
    if len(kinds) != 1:
        choices = ", ".join(f"`{kind}`" for kind in ("always", *KINDS))
        raise InputError(f"{name!r} needs just one of {choices}", place)
    if (kinds == ["only"] or "after" in section.given) and section.after is None:
        raise InputError(f"{name!r} needs an `after`", place)
    if kinds == ["at_most_once"] and section.after is not None:
        raise InputError("`at_most_once` has no `after`", section.after.place)
    scope, parameters = Scope(Vocabulary.of(problem)).extended(section.loop)
    subject = _occurrence(problem, getattr(section, kinds[0]), scope)
    after = None if section.after is None else _occurrence(problem, section.after, scope)
    return TrajectoryConstraint(name, kinds[0], subject, after, parameters, section.prose, place)


def refuse_unknowns(problem: Problem, rule: TrajectoryConstraint) -> None:
    """Nobody could say afterwards in which earlier states such a condition had held."""
    unknown = {*problem.unknown_tables, *(name for name, _ in problem.unknown)}
    for name in sorted(problem.names_read(rule.conditions()) & unknown):
        reason = f"{rule.name!r} is about earlier states, so it cannot read the unknown {name!r}"
        raise InputError(f"{reason}; say it of steps, or with `always`", rule.place)


def _occurrence(problem: Problem, node: Node, scope: Scope) -> Occurrence:
    """A step is in brackets, and begins with the name of an action."""
    match = _STEP.fullmatch(node.text.strip()) if isinstance(node, Scalar) else None
    first = match and (match["quoted"] or match["word"])
    is_a_name = first in (*scope.vocabulary.signatures, *scope.variables, "not")
    if match and (first in problem.actions or not (is_a_name or re.search(r"[\[=<>]", match[0]))):
        step = read_pattern(problem, match[0], node.place, scope.variables)
        for arg, (_, kind) in zip(step.args, problem.actions[step.action].parameters, strict=True):
            own = scope.variables.get(arg, kind)
            if not (
                scope.vocabulary.is_subtype(own, kind) or scope.vocabulary.is_subtype(kind, own)
            ):
                reason = f"{arg} is a {own}, and {step.action!r} takes a {kind} there"
                raise InputError(reason, node.place)
        terms = (
            ex.Variable(arg) if arg in scope.variables else None if arg == ANY else ex.Object(arg)
            for arg in step.args
        )
        return StepPattern(step.action, tuple(terms))
    if (
        isinstance(node, Scalar)
        and node.text in problem.actions
        and not scope.is_state_name(node.text)
    ):
        raise InputError(f"write a step in brackets: ({node.text})", node.place)
    clauses = clauses_of(node)
    refuse_callables(clauses, "a claim over time")
    return compile_condition(clauses, scope)
