"""The simple statements about a domain that can be made of the things that a clause names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from goap.core.plan import Step
from goap.core.rendering import render_name, subscripted
from goap.planning.compilations.variants import ANY
from goap.planning.model.problem import BOOL, Problem, is_object_type

_MOST_GUESSED = 12
"""A value that the clause does not name is offered only from a type this small."""
_MOST_CHOICES = 2000
_BOUNDS = (">=", "<=", "==", ">", "<")

Slots = tuple[str | None, ...]
"""An object for each subscript, or `None` for one to be quantified."""


class Named(NamedTuple):
    """The objects, numbers and state that a clause names."""

    objects: Sequence[str]
    numbers: Sequence[str]
    others: Sequence[str]
    """Names in the state, to compare with."""
    has_or: bool


def subscripts_of(problem: Problem, name: str) -> tuple[str, ...]:
    if name in problem.state:
        return problem.state[name].subscripts
    return tuple(parameter.type for parameter in problem.derived[name].parameters)


def conditions(problem: Problem, name: str, named: Named) -> Iterator[str]:
    types, kind = subscripts_of(problem, name), problem.value_type(name)
    is_number = kind != BOOL and not is_object_type(kind)
    variables = [_variable(problem, n) for n in range(len(types))]
    for rows in _fillings(problem, types, named.objects):
        loops = [(variables[n], t) for n, t in enumerate(types) if rows[0][n] is None]
        args = [
            [variables[n] if arg is None else render_name(arg) for n, arg in enumerate(row)]
            for row in rows
        ]
        forms = [list(_tests(problem, name, row, named)) for row in args]
        for tests in zip(*forms, strict=True):
            yield from _quantified(tests, loops, named, is_counted=not is_number)
        if loops and len(rows) == 1 and is_number:
            total = f"sum({subscripted(name, args[0])}{_loops(loops)})"
            yield from (f"{total} {bound} {n}" for n in named.numbers for bound in _BOUNDS)


def barred_steps(problem: Problem, action: str, named: Named) -> Iterator[str]:
    types = [parameter.type for parameter in problem.actions[action].parameters]
    for rows in _fillings(problem, types, named.objects):
        if len(rows) == 1:
            yield f"never: {Step(action, tuple(arg or ANY for arg in rows[0]))}"


def _fillings(
    problem: Problem, types: Sequence[str], objects: Sequence[str]
) -> Iterator[list[Slots]]:
    """One row; or one for each of a list of objects, as in `web1 and web2`."""
    fitting = [[name for name in objects if name in problem.members[kind]] for kind in types]
    for row in islice(product(*([*names, None] for names in fitting)), _MOST_CHOICES):
        given = [arg for arg in row if arg is not None]
        if len(set(given)) < len(given):
            continue
        yield [row]
        for index, options in enumerate(fitting):
            listed = [option for option in options if option == row[index] or option not in given]
            if len(listed) > 1 and listed[0] == row[index]:
                yield [(*row[:index], option, *row[index + 1 :]) for option in listed]


def _tests(problem: Problem, name: str, args: list[str], named: Named) -> Iterator[str]:
    entry, kind = subscripted(name, args), problem.value_type(name)
    if kind == BOOL:
        yield from (entry, f"not {entry}")
        return
    values: Iterable[str] = named.numbers
    if is_object_type(kind):
        objects = problem.types[kind].objects
        said = [name for name in named.objects if name in problem.members[kind]]
        values = map(render_name, said or (objects if len(objects) <= _MOST_GUESSED else ()))
    twins = [n for n in named.others if n != name and len(subscripts_of(problem, n)) == len(args)]
    symbols = ("==", "!=") if is_object_type(kind) else _BOUNDS
    for value in [*values, *(subscripted(twin, args) for twin in twins)]:
        yield from (f"{entry} {symbol} {value}" for symbol in symbols)


def _quantified(
    tests: tuple[str, ...], loops: list[tuple[str, str]], named: Named, is_counted: bool
) -> Iterator[str]:
    if not loops:
        yield " and ".join(tests)
        if named.has_or and len(tests) > 1:
            yield " or ".join(tests)
    elif len(tests) == 1:
        over = f"({tests[0]}{_loops(loops)})"
        yield from (f"all{over}", f"any{over}")
        if is_counted and len(loops) == 1:
            yield from (f"sum{over} {bound} {n}" for n in named.numbers for bound in _BOUNDS)


def _loops(loops: list[tuple[str, str]]) -> str:
    return "".join(f" for {variable} in {render_name(kind)}" for variable, kind in loops)


def _variable(problem: Problem, position: int) -> str:
    name = "xyzw"[position] if position < 4 else f"x{position}"
    while name in problem.members["object"] or name in problem.state or name in problem.derived:
        name += "_"
    return name
