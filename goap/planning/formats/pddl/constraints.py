"""Reads the hard constraints of PDDL 3 that do not speak of clock times."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goap.planning.formats.pddl.formulas import PddlScope, read_condition
from goap.planning.formats.pddl.syntax import Group, SExpression, Word, flatten
from goap.planning.formats.pddl.unsupported import refuse_operator
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import Constraint
from goap.planning.model.trajectories import Kind, TrajectoryConstraint

_KINDS: dict[str, Kind] = {
    "sometime": "eventually",
    "sometime-after": "eventually",
    "sometime-before": "only",
    "at-most-once": "at_most_once",
}
_FORM = "(always CONDITION)"


def read_constraints(
    nodes: Sequence[SExpression], goal: Expression, scope: PddlScope
) -> tuple[list[Constraint], list[TrajectoryConstraint], Expression]:
    """Each is named by its operator and a number. What must hold `at end` joins the goal."""
    constraints, trajectory, counts = [], [], Counter[str]()
    for group, inner, loops in _innermost(nodes, scope, ()):
        head = "at end" if _is_at_end(group) else str(group.head)
        counts[head] += 1
        name = f"{head}-{counts[head]}"
        if head in _KINDS:
            count = 2 if head.startswith("sometime-") else 1
            operands = group.operands(count, f"({head}{' CONDITION' * count})")
            subject, *after = (read_condition(operand, inner) for operand in operands)
            subject, *after = (*after, subject) if head == "sometime-after" else (subject, *after)
            parameters = tuple({p.name: p for loop in loops for p in loop[1]}.values())
            rule = TrajectoryConstraint(name, _KINDS[head], subject, next(iter(after), None))
            trajectory.append(replace(rule, parameters=parameters, place=group.place))
            continue
        if head not in ("always", "at end"):
            refuse_operator(group)
            raise group.unexpected(_FORM)
        operand = group.items[2] if head == "at end" else group.operands(1, _FORM)[0]
        condition = read_condition(operand, inner)
        condition = condition if condition.place.line else replace(condition, place=group.place)
        for loop, parameters in reversed(loops):
            condition = ex.Aggregate("all", parameters, condition, place=loop.place)
        if head == "always":
            constraints.append(Constraint(name, condition, place=condition.place))
        else:
            goal = ex.conjunction([goal, condition], goal.place)
    return constraints, trajectory, goal


_Loops = tuple[tuple[Group, tuple[Parameter, ...]], ...]


def _innermost(
    nodes: Sequence[SExpression], scope: PddlScope, loops: _Loops
) -> Iterator[tuple[Group, PddlScope, _Loops]]:
    """Each constraint, with the `forall`s around it."""
    for node in flatten(nodes, "and"):
        group = node.as_group(_FORM)
        if group.head == "forall":
            inner, parameters, body = scope.quantify(group)
            yield from _innermost(
                [body], inner, (*loops, (group, parameters)) if parameters else loops
            )
        elif group.items:
            yield group, scope, loops


def _is_at_end(group: Group) -> bool:
    words = [node.text for node in group.items[:2] if isinstance(node, Word)]
    return words == ["at", "end"] and len(group.items) == 3
