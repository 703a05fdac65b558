"""The `model` section of an action."""

from __future__ import annotations

from collections.abc import Collection

from goap.core.frozen import FrozenDict
from goap.io.documents.nodes import (
    Items,
    Node,
    Pairs,
    Scalar,
    amount_of,
    count_of,
    expected,
    items_of,
    name_of,
    repeated,
)
from goap.planning.formats.domain.documents import (
    ActionSection,
    ModelSection,
    ReviewSection,
    ToolSection,
)
from goap.planning.formats.domain.outputs import compile_output, compile_sets
from goap.planning.formats.domain.scope import Scope
from goap.planning.model.expressions import Expression
from goap.planning.model.open_steps import OpenStep, Review

_OF_THE_RUN = "inputs."


def compile_open_step(
    action: ActionSection, scope: Scope, actions: Collection[str]
) -> OpenStep | None:
    if action.model is None:
        return None
    section = ModelSection.read(action.model, "an action's `model`")
    if section.sets and action.sets:
        raise repeated("`sets`", section.sets.place, action.sets.place)
    targets, shape, schema = section.sets or action.sets, None, None
    if isinstance(section.output, Pairs):
        output = compile_output(section.output, scope)
    else:
        from goap.planning.formats.domain.output_classes import read_class

        shape, schema, output = read_class(section.output, compile_sets(targets, scope), scope)
    inputs: dict[str, Expression] = {}
    outputs_of, run_inputs = [], []
    for name, value in _named(section.inputs):
        if not isinstance(value, Scalar):
            raise expected("an expression, or the name of an action", value)
        if value.text == name and name.startswith(_OF_THE_RUN) and not scope.is_state_name(name):
            run_inputs.append(name.removeprefix(_OF_THE_RUN))
        elif value.text == name and name in actions and name not in scope.variables:
            outputs_of.append(name)
        else:
            inputs[name] = scope.expression(value).expression
    return OpenStep(
        task=section.task.text.strip(),
        inputs=FrozenDict(inputs),
        outputs_of=tuple(outputs_of),
        output=output,
        sets=compile_sets(targets, scope, output),
        tools=FrozenDict({name: _approval(name, tool) for name, tool in _named(section.tools)}),
        checks=tuple(name_of(item, "the name of a function") for item in items_of(section.checks)),
        max_turns=count_of(section.max_turns, 100) if section.max_turns else 8,
        review=_review(section.review),
        run_inputs=tuple(run_inputs),
        model=section.name.text if section.name else None,
        temperature=float(amount_of(section.temperature, 2)) if section.temperature else None,
        schema=schema,
        shape=shape,
    )


def _named(node: Node | None) -> list[tuple[str, Node]]:
    """A mapping, or a list of names that each stand for themselves and of mappings."""
    if isinstance(node, Pairs):
        return [(name, value) for name, (_, value) in node.by_key.items()]
    if isinstance(node, Items):
        return [pair for item in node.items for pair in _named(item)]
    return [] if node is None else [(name_of(node, "a name"), node)]


def _approval(name: str, node: Node) -> str | None:
    if isinstance(node, Scalar) and (node.value is None or node.text == name):
        return None
    approval = ToolSection.read(node, f"tool {name!r}").approval
    return {True: "true", False: None}.get(approval.value, approval.text)  # type: ignore[arg-type]


def _review(node: Node | None) -> Review | None:
    if node is None:
        return None
    section = ReviewSection.read(node, "a review")
    threshold = count_of(section.threshold, 10) if section.threshold else 8
    rounds = count_of(section.rounds, 20) if section.rounds else 2
    return Review(section.criteria.text.strip(), threshold, rounds)
