"""What grounding needs to know about a problem's state before any of it is ground."""

from __future__ import annotations

from math import prod

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_GROUND_SIZE
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ANY_OBJECT, Problem, StateTable, is_object_type


class TooLargeError(InputError):
    """The problem has more ground actions and facts than the limit."""


class Tables:
    """A problem's objects by number, and which of its tables always have a value."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.objects = problem.types[ANY_OBJECT].objects
        self.object_numbers = {name: number for number, name in enumerate(self.objects)}
        self.has_objects = any(is_object_type(table.type) for table in problem.state.values())

    def entry_count(self, table: StateTable) -> int:
        return prod(len(self.problem.types[name].objects) for name in table.subscripts)

    def is_total(self, table: StateTable) -> bool:
        """Whether every entry has a value from the start, so that reading it cannot fail."""
        if table.default is not None:
            return True
        # PDDL can read a function outside its declared types, where it has no value.
        return is_object_type(table.type) and len(table.entries) == self.entry_count(table)

    def as_value_test(self, condition: Expression) -> tuple[ex.Read, Expression] | None:
        """The two sides of `table[plain, ...] == plain`, if the table is total."""
        if not isinstance(condition, ex.Compare) or condition.comparator != "==":
            return None
        for read, term in (condition.left, condition.right), (condition.right, condition.left):
            if isinstance(read, ex.Read) and is_plain(term) and all(map(is_plain, read.args)):
                table = self.problem.state.get(read.name)
                return (read, term) if table and self.is_total(table) else None
        return None


def is_plain(expression: Expression) -> bool:
    """Whether this names an object without reading any state."""
    return isinstance(expression, ex.Variable | ex.Object)


def strip_negations(condition: Expression) -> tuple[Expression, bool]:
    """The condition under any `not` and `== true`, and whether it is wanted true."""
    wanted = True
    while True:
        if isinstance(condition, ex.Not):
            condition, wanted = condition.operand, not wanted
        elif isinstance(condition, ex.Compare) and isinstance(condition.right, ex.Truth):
            if condition.comparator not in ("==", "!="):
                return condition, wanted
            wanted ^= condition.right.value != (condition.comparator == "==")
            condition = condition.left
        else:
            return condition, wanted


def too_large(subject: str, place: Place) -> TooLargeError:
    return TooLargeError(
        f"the problem is too large: {subject} takes it past the limit of {MAX_GROUND_SIZE:,} "
        "ground actions and facts; narrow it with types, or with preconditions on fixed tables",
        place,
    )
