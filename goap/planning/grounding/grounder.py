"""The stages of grounding, in order: reach, instantiate, prune, pack, relax."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from math import floor
from typing import NamedTuple

import numpy as np

from goap.core.bookkeeping import is_hidden
from goap.core.errors import InputError
from goap.core.limits import MAX_GROUND_SIZE, MAX_STEP_COST
from goap.core.ndarrays import Ints
from goap.core.numbers import Exact, fits
from goap.core.plan import Step
from goap.core.runtime.meter import LimitError, Meter
from goap.planning.grounding.catalogue import Catalogue
from goap.planning.grounding.consequences import consequences
from goap.planning.grounding.costs import CostUnits, choose_units
from goap.planning.grounding.encoding import Encoder
from goap.planning.grounding.graph import FALSE, TRUE, GraphTooLargeError, Quantity, Sum, add
from goap.planning.grounding.implications import find_implications
from goap.planning.grounding.instantiation import Instantiator
from goap.planning.grounding.layout import Layout
from goap.planning.grounding.numerics import ANY_DENOMINATOR, Numerics
from goap.planning.grounding.operators import GroundEffect, Operators, StepNames
from goap.planning.grounding.pruning import Pruned, prune
from goap.planning.grounding.quantifiers import Bindings, required_atoms
from goap.planning.grounding.reachability import ANY_SIZE, Reachability
from goap.planning.grounding.relaxation import RelaxationBuilder
from goap.planning.grounding.symmetry import Symmetries, find_symmetries
from goap.planning.grounding.tables import Tables
from goap.planning.grounding.task import Changes, Kind, Task, group, table
from goap.planning.grounding.variables import Variables
from goap.planning.model import expressions as ex
from goap.planning.model.callbacks import StateView, invoke
from goap.planning.model.problem import Problem


class GoalPart(NamedTuple):
    """One conjunct of the goal, as it was written and as a ground node."""

    condition: ex.Expression
    bindings: Bindings
    node: int


class CallbackRunner:
    """Calls a user's callable on a packed state, and keeps the last error that one raised."""

    def __init__(self, calls: list[tuple[ex.Callback, Bindings]], layout: Layout) -> None:
        self.calls = calls
        self._layout = layout
        self.last_error: Exception | None = None

    def __call__(self, index: int, packed: bytes) -> bool | Exact | None:
        callback, bindings = self.calls[index]
        try:
            state = StateView(self._layout.variables.problem, self._layout.reader(packed))
            answer = invoke(callback, state, bindings)
            if not fits(answer):
                raise OverflowError("the number does not fit an exact 64-bit number")
        except LimitError:
            raise
        except Exception as error:
            self.last_error = error
            return None
        return answer


@dataclass(frozen=True, slots=True)
class Grounded:
    """A task, and what it takes to put its answers in the problem's own words."""

    task: Task
    units: CostUnits
    cost_denominator: int
    goal_parts: list[GoalPart]
    callbacks: CallbackRunner
    names: StepNames
    original: Ints
    layout: Layout
    implying: set[int]
    """The constraints that heuristics see something of."""
    find_symmetries: Callable[[], Symmetries | None]
    """Only a search that takes a while is worth the time."""
    observed: Sequence[tuple[Exact | float, int]] = ()
    """For each of the instance's observed quantities, its least value and its node."""

    def steps(self, operators: Iterable[int]) -> tuple[Step, ...]:
        """Without those of hidden actions."""
        steps = (self.names[self.original.item(operator)] for operator in operators)
        return tuple(step for step in steps if not is_hidden(step.action))


class Instance(NamedTuple):
    """A problem with every parameter bound, before anything is pruned or packed."""

    operators: Operators
    goal_parts: list[GoalPart]
    goal: int
    constraints: list[int]
    callbacks: list[tuple[ex.Callback, Bindings]]
    skips_undefined: bool
    observed: Sequence[Quantity] = ()
    """What a search reads of a state, besides conditions and costs."""
    keeps_all: bool = False


def ground(
    problem: Problem,
    meter: Meter,
    *,
    skips_undefined: bool = False,
    cost_denominator: int = 1,
    sees_constraints: bool = True,
    most_cells: int = ANY_SIZE,
) -> Grounded:
    """Fractions with `cost_denominator` are summed exactly even if no cost is seen to need it.

    It is too large if its ground actions and facts have more than `most_cells` arguments in all.
    """
    if problem.unknown or problem.trajectory:
        raise InputError("this cannot be done with `unknown` entries or constraints over time")
    if problem.timing:
        raise InputError("this cannot be done with a timed domain")
    with refusing_the_too_large():
        instance = instantiate(problem, meter, skips_undefined, most_cells=most_cells)
        return assemble(instance, meter, cost_denominator, sees_constraints)


@contextmanager
def refusing_the_too_large() -> Iterator[None]:
    try:
        yield
    except GraphTooLargeError:
        raise InputError(
            f"the problem is too large: its expressions expand past the limit of "
            f"{MAX_GROUND_SIZE:,} ground terms"
        ) from None
    except RecursionError:
        raise InputError("an expression is nested too deeply to be ground") from None


def instantiate(
    problem: Problem,
    meter: Meter,
    skips_undefined: bool,
    observe: Callable[[Reachability, Instantiator], Sequence[Quantity]] | None = None,
    hoists: bool = True,
    most_cells: int = ANY_SIZE,
) -> Instance:
    reach = Reachability(Catalogue(Tables(problem), meter), meter, hoists, most_cells)
    instantiator = Instantiator(reach, Variables(reach.catalogue), meter)
    operators = Operators(reach, instantiator, meter, skips_undefined)
    goal_parts = list(_goal_parts(problem.goal, {}, instantiator))
    goal = instantiator.graph.all_of(part.node for part in goal_parts)
    constraints = [instantiator.condition(c.condition, {}) for c in problem.constraints.values()]
    observed = observe(reach, instantiator) if observe else ()
    instantiator.finish()
    calls = instantiator.callbacks
    return Instance(operators, goal_parts, goal, constraints, calls, skips_undefined, observed)


def assemble(
    instance: Instance, meter: Meter, denominator: int = 1, sees_constraints: bool = True
) -> Grounded:
    operators, goal_parts, goal, constraints, calls, skips_undefined, observed, keeps_all = instance
    variables, graph = operators.variables, operators.graph
    # The parts are roots too, since a false one folds the whole goal away.
    roots = [*(part.node for part in goal_parts), *constraints]
    pruned = prune(operators, roots, meter, skips_undefined, observed, keeps_all)
    numerics = Numerics(pruned, meter)
    layout = Layout(pruned, numerics.scales)
    encoder = Encoder(graph, layout, numerics, meter)

    units, (ticks, parts, cost_node) = _encode_costs(pruned, numerics, encoder, denominator, meter)
    count = len(pruned.original)
    guard = np.full(count, TRUE)
    guard[list(pruned.guards)] = [encoder.node(node) for node in pruned.guards.values()]
    changes = _encode_changes(pruned, layout, encoder, meter)
    builder = RelaxationBuilder(pruned, numerics, encoder, meter)
    implied, implying = find_implications(constraints if sees_constraints else [], pruned, meter)
    further = consequences(goal, graph, numerics.scales)
    relaxation = builder.build([part.node for part in goal_parts], further, ticks, implied)
    meter.check()
    nodes = [(numerics.range(it)[0], encoder.quantity(it)) for it in observed]
    callbacks = CallbackRunner(calls, layout)
    task = Task(
        initial=layout.initial,
        fact_word=layout.fact_word,
        fact_mask=layout.fact_mask,
        fact_bits=layout.fact_bits,
        fact_variable=variables.variable_of,
        preconditions=group(*pruned.preconditions, count),
        implied={
            operator: [graph.nodes[n].subject for n in needs if graph.nodes[n].kind is Kind.FACT]
            for operator, needs in implied.items()
        },
        guard=guard,
        effects=group(*pruned.effects, count),
        changes=changes,
        cost_ticks=ticks,
        cost_parts=parts,
        cost_node=cost_node,
        ticks_per_unit=units.ticks_per_unit,
        parts_per_tick=units.parts_per_tick,
        goal=encoder.node(goal),
        constraints=[encoder.node(node) for node in constraints],
        call=callbacks,
        skips_undefined=skips_undefined,
        relaxation=relaxation,
        nodes=encoder.finish(),
    )
    numbering = operators.steps, pruned.original
    symmetries = partial(find_symmetries, layout, *numbering, meter)
    return Grounded(
        task,
        units,
        denominator,
        goal_parts,
        callbacks,
        *numbering,
        layout,
        implying,
        symmetries,
        nodes,
    )


def _goal_parts(
    goal: ex.Expression, bindings: Bindings, instantiator: Instantiator
) -> Iterator[GoalPart]:
    """The goal cut as finely as `and` and `all` allow, so that a failure can name one piece."""
    for part in ex.conjuncts(goal):
        if isinstance(part, ex.Aggregate) and part.aggregator == "all":
            guards = required_atoms(part.where) + required_atoms(part.body, wanted=False)
            for inner in instantiator.enumerator.extend(bindings, part.parameters, guards):
                applies = instantiator.condition(part.where, inner)
                if applies == TRUE:
                    yield from _goal_parts(part.body, inner, instantiator)
                elif applies != FALSE:
                    implication = ex.Or((ex.Not(part.where), part.body))
                    yield from _goal_parts(implication, inner, instantiator)
        else:
            yield GoalPart(part, bindings, instantiator.condition(part, bindings))


def _encode_costs(
    pruned: Pruned, numerics: Numerics, encoder: Encoder, denominator: int, meter: Meter
) -> tuple[CostUnits, Ints]:
    """The units, and each operator's ticks, parts and node. A formula's ticks are its least."""
    least: list[Exact] = []
    for cost in pruned.costs:
        meter.check()
        low = min(max(numerics.range(cost)[0], 0), MAX_STEP_COST)
        least.append(floor(low) if isinstance(low, float) else low)
    denominators = [denominator, *map(numerics.denominator, pruned.costs)]
    units = choose_units(denominators, max(least, default=0))
    cells: list[int] = []
    for cost, low in zip(pruned.costs, least, strict=True):
        meter.check()
        cells += *units.split(low), encoder.quantity(cost) if isinstance(cost, Sum) else -1
    return units, table(cells, 3)[:, pruned.cost_index]


def _encode_changes(pruned: Pruned, layout: Layout, encoder: Encoder, meter: Meter) -> Changes:
    encoded: dict[GroundEffect, tuple[int, ...]] = {}
    cells: list[int] = []
    for operator, changes in pruned.changes.items():
        meter.check()
        for change in changes:
            if change not in encoded:
                target, value, width = change.target, 0, 0
                if change.is_numeric:
                    target, scale = layout.number_word[target], layout.scales[target]
                    value = encoder.quantity(add([(change.value, scale or 1)]))
                    width = 2 if scale == ANY_DENOMINATOR else 1
                encoded[change] = change.kind, encoder.node(change.condition), target, value, width
            cells += operator, *encoded[change]
    operators, *columns = table(cells, 6)
    return Changes(group(operators, operators, len(pruned.original)).start, *columns)
