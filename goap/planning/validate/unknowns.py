"""What a step finds out, and whether it is safe while entries are unknown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from goap.core.numbers import Value
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema, Entry
from goap.planning.model.unknowns import Clause, Mention, values_to_assume
from goap.planning.validate.state import Bindings, State, UnknownError


def revealed_by(
    state: State,
    action: ActionSchema,
    bindings: Bindings,
    changes: Mapping[Entry, Value],
    guesses: Mapping[Entry, Value],
) -> dict[Entry, Value]:
    """The unknown entries that the step's output sets, with what is assumed of each.

    That is the first there is of `guesses`, the step's own effect, and `init`.
    """
    problem, revealed = state.problem, {}
    for read in action.learns.values():
        if state.is_unknown(entry := state.entry(read, bindings)):
            stated = guesses.get(entry, changes.get(entry, problem.unknown[entry]))
            if stated is None and not (choices := values_to_assume(problem, read.name)):
                raise UnknownError(entry, read.place)
            revealed[entry] = choices[0] if stated is None else stated
    return revealed


def unjudged(
    state: State, clauses: Sequence[Clause], written: Iterable[Entry]
) -> tuple[str, UnknownError] | None:
    """A constraint that these writes bear on, and that cannot be judged in the state after them."""
    for entry in written:
        for clause in clauses:
            for case in _cases(state, clause, entry):
                try:
                    state.evaluate(clause.condition, case)
                except UnknownError as error:
                    return clause.constraint, error
    return None


def _cases(state: State, clause: Clause, entry: Entry) -> Iterator[Bindings]:
    for mention in clause.mentions:
        bound = _match(mention, entry)
        types = dict(clause.parameters)
        if bound is not None and all(
            it in state.problem.members[types[n]] for n, it in bound.items()
        ):
            yield from state.extend(
                bound, tuple(p for p in clause.parameters if p.name not in bound)
            )


def _match(mention: Mention, entry: Entry) -> dict[str, str] | None:
    if mention[0] != entry[0]:
        return None
    bound: dict[str, str] = {}
    for term, arg in zip(mention[1], entry[1], strict=True):
        if isinstance(term, ex.Variable) and bound.setdefault(term.name, arg) != arg:
            return None
        if isinstance(term, ex.Object) and term.name != arg:
            return None
    return bound
