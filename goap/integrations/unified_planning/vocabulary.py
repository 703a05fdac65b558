"""The library's types and constants as goap's types and objects.

goap's parameters range over objects, so a whole number or a truth value that is passed as an
argument becomes an object too.
"""

from __future__ import annotations

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import OUTGROWN, Exact, Value, fits, simplest
from goap.integrations.unified_planning.library import model
from goap.planning.model.problem import ANY_OBJECT, Type

TRUTHS = {True: "<true>", False: "<false>"}
MAX_RANGE = 100_000


def spelled(name: str) -> str:
    """Any text is a name in the library. Quoted, it cannot be taken for one that goap makes up."""
    return name if name.isidentifier() else repr(name)


def exact(number: Exact) -> Exact:
    if not fits(number):
        raise InputError(f"overflow: {OUTGROWN}")
    return simplest(number)


def span(type_: model.Type) -> range:
    if type_.lower_bound is None or type_.upper_bound is None:
        raise InputError("a whole number that is used as an argument needs both its bounds")
    if type_.upper_bound - type_.lower_bound >= MAX_RANGE:
        raise InputError(f"an argument may take at most {MAX_RANGE:,} values, and {type_} has more")
    return range(type_.lower_bound, type_.upper_bound + 1)


class UpVocabulary:
    """The types and objects that stand for those of a unified-planning problem."""

    def __init__(self, problem: model.Problem) -> None:
        self._problem = problem
        self._manager = problem.environment.expression_manager
        self.constants = {
            spelled(item.name): self._manager.ObjectExp(item) for item in problem.all_objects
        }
        """What each of goap's objects stands for."""
        self._types: dict[object, Type] = {}

    def types(self) -> FrozenDict[str, Type]:
        """Those that have been asked for so far."""
        types = [Type(ANY_OBJECT, tuple(self.constants)), *self._types.values()]
        return FrozenDict({kind.name: kind for kind in types})

    def type(self, type_: model.Type) -> Type:
        if type_ not in self._types:
            if type_.is_int_type():
                numbers = span(type_)
                self.constants |= {str(n): self._manager.Int(exact(n)) for n in numbers}
                self._types[type_] = Type(f"{numbers[0]}..{numbers[-1]}", tuple(map(str, numbers)))
            elif type_.is_bool_type():
                self.constants |= {TRUTHS[truth]: self._manager.Bool(truth) for truth in TRUTHS}
                self._types[type_] = Type("truth value", tuple(TRUTHS.values()))
            else:
                parents = () if type_.father is None else (self.type(type_.father).name,)
                objects = tuple(spelled(item.name) for item in self._problem.objects(type_))
                # Numbered, since a type may be called `object`, or share its name with another.
                name = f"{spelled(type_.name)}#{len(self._types)}"
                self._types[type_] = Type(name, objects, parents)
        return self._types[type_]

    def argument(self, constant: model.FNode) -> str:
        if constant.is_bool_constant():
            return TRUTHS[constant.constant_value()]
        if constant.is_int_constant():
            return str(constant.constant_value())
        name = spelled(constant.object().name) if constant.is_object_exp() else ""
        if self.constants.get(name) != constant:
            raise InputError(f"{constant} is not an object of the problem")
        return name

    def value(self, constant: model.FNode, type_: model.Type) -> Value:
        """The library does not check that a default is of its fluent's type."""
        if type_.is_bool_type():
            if constant.is_bool_constant():
                return bool(constant.constant_value())
        elif type_.is_user_type():
            if constant.is_object_exp() and type_.is_compatible(constant.type):
                return self.argument(constant)
        elif constant.is_int_constant() or (constant.is_real_constant() and type_.is_real_type()):
            return exact(constant.constant_value())
        raise InputError(f"{constant} is not a constant of type {type_}")
