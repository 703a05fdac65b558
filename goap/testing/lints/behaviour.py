"""Lints that search. Each finding is proven, for every start that the file's claims suggest."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import islice, pairwise

from goap.core.errors import InputError
from goap.core.plan import Step
from goap.core.runtime.meter import LimitError
from goap.planning.compilations.knowledge import with_any_answer
from goap.planning.compilations.variants import (
    noting,
    seeking,
    starting_from,
    with_every_answer,
    without_constraints,
)
from goap.planning.explain.probing import Prober
from goap.planning.explain.reasons import obstacle_to_step
from goap.planning.explain.state_space import Explorer
from goap.planning.formats.domain.claims import Claims
from goap.planning.formats.domain.ranges import every_start, extreme_starts
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.planning.validate.replay import Replay
from goap.testing.answers import every_answer, has_answers
from goap.testing.lints.findings import Finding

_EXPANSIONS = 20_000
"""For each second of the time limit."""
_MOST_STARTS, _MOST_STATES, _MOST_REPEATS = 64, 2000, 200


class Searcher:
    """Runs the lints that need a search, and lists what it could not decide."""

    def __init__(self, problem: Problem, claims: Claims, prober: Prober) -> None:
        self._problem, self._prober = problem, prober
        every = every_start(problem, claims.ranges, _MOST_STARTS)
        varied = every or islice(extreme_starts(problem, claims.ranges), _MOST_STARTS)
        starts = [s.problem for s in claims.scenarios if s.problem.state is not problem.state]
        starts += [starting_from(problem, values) for values in varied if values]
        self._starts = [with_any_answer(with_every_answer(start)) for start in (problem, *starts)]
        self._has_every_start = every is not None
        self.undecided: list[str] = []

    def findings(self) -> Iterator[Finding]:
        broken = list(self._broken_at_start())
        yield from broken
        if not broken:
            taken: set[str] = set()
            yield from self._unsolvable(taken)
            if any(kind.grows for kind in self._problem.types.values()):
                self.undecided.append("all that depends on the objects that a run adds")
            elif self._problem.timing:
                yield from self._never_fires(taken)
                return
            else:
                yield from self._never_fires(taken)
                yield from self._always_true()
            with suppress(LimitError):
                yield from self._free_cycles()

    def _broken_at_start(self) -> Iterator[Finding]:
        for name, constraint in self._problem.constraints.items():
            if failure := Replay(self._problem).check(constraint.condition, {}, "constraint", name):
                yield Finding("broken-at-start", name, failure.message, constraint.place)

    def _unsolvable(self, taken: set[str]) -> Iterator[Finding]:
        result = self._prober.solve(self._problem, "fast", 1 / 3, explains=True)
        taken.update(step.action for step in result.plan or ())
        if result.status == "unsolvable":
            yield Finding("unsolvable", "goal", result.explanation, self._problem.goal.place)
        elif not result:
            self.undecided.append("whether there is a plan")
        elif has_answers(self._problem):
            outcome = every_answer(self._problem, self._prober.part(1 / 2))
            if outcome.status == "failed":
                yield Finding(
                    "no-plan-after-answer", "goal", outcome.explanation, self._problem.goal.place
                )
            elif outcome.status != "proved":
                self.undecided.append(f"whether every answer leaves a plan: {outcome.explanation}")

    def _never_fires(self, taken: set[str]) -> Iterator[Finding]:
        for name, action in self._problem.actions.items():
            if name in taken:
                continue
            variants = [seeking(*noting(start, Step(name))) for start in self._starts]
            if self._none_is_solvable(variants, f"whether `{name}` can fire"):
                obstacle = obstacle_to_step(variants[0], self._prober.part(0.1))
                message = f"`{name}` can never fire" + (f": {obstacle}" if obstacle else "")
                yield Finding("never-fires", name, message, action.place)

    def _always_true(self) -> Iterator[Finding]:
        for name, constraint in self._problem.constraints.items():
            read = self._problem.names_read([constraint.condition])
            if any(isinstance(part, ex.Callback) for part in ex.walk(constraint.condition)) or any(
                name in read for name, _ in self._problem.unknown
            ):
                continue
            variants = [
                seeking(without_constraints(start, start.constraints), ex.Not(constraint.condition))
                for start in self._starts
            ]
            if self._none_is_solvable(variants, f"whether `{name}` can be broken"):
                message = f"no sequence of steps could break `{name}`"
                yield Finding("always-true", name, message, constraint.place)

    def _free_cycles(self) -> Iterator[Finding]:
        costs = [action.cost for action in self._problem.actions.values()]
        if all(isinstance(cost, ex.Number) and cost.value for cost in costs):
            return
        explorer = Explorer(self._starts[0], self._prober.meter())
        free: dict[int, dict[int, Step]] = {}
        with suppress(LimitError, InputError):
            for number in islice(explorer.breadth_first(self._prober.check), _MOST_STATES):
                moves = explorer.moves(number)
                free[number] = {
                    m.target: m.step for m in moves if not m.cost and m.target != number
                }
        if steps := _cycle(free):
            message = f"{' '.join(map(str, steps))} leads back to the same state at no cost"
        elif steps := self._endless(explorer, free):
            message = f"{steps[0]} changes the state at no cost {_MOST_REPEATS} times in a row, "
            message += "so a search may never end"
        else:
            if len(free) < len(explorer.states) and any(free.values()):
                self.undecided.append(f"whether there is a free cycle past {len(free):,} states")
            return
        action = self._starts[0].actions[steps[0].action]
        yield Finding("free-cycle", action.answers or action.name, message, action.place)

    def _endless(self, explorer: Explorer, free: dict[int, dict[int, Step]]) -> list[Step]:
        firsts = {step: n for n, moves in reversed(free.items()) for step in moves.values()}
        for step, number in firsts.items():
            with suppress(InputError):
                for _ in range(_MOST_REPEATS):
                    self._prober.check()
                    again = [m for m in explorer.moves(number) if m.step == step and not m.cost]
                    if not again or again[0].target == number:
                        break
                    number = again[0].target
                else:
                    return [step]
        return []

    def _none_is_solvable(self, variants: list[Problem], question: str) -> bool:
        is_proven = True
        for variant in variants:
            result = self._prober.ask(variant, self._prober.effort(_EXPANSIONS))
            if result:
                return False
            is_proven &= result is not None
        if not is_proven:
            self.undecided.append(question)
        elif not self._has_every_start:
            self.undecided.append(f"{question}: not from any of the {len(variants)} starts tried")
        return is_proven and self._has_every_start


def _cycle(free: dict[int, dict[int, Step]]) -> list[Step]:
    try:
        TopologicalSorter(free).prepare()
    except CycleError as error:
        states = error.args[1][::-1]
        return [free[source][target] for source, target in pairwise(states)]
    return []
