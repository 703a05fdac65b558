"""The part of an action that a language model does. The search and the verifier never see it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from goap.core.frozen import FrozenDict
from goap.planning.model.expressions import Expression, Read

TEXT = "text"


class Field(NamedTuple):
    """The type of one field of a model's output."""

    type: str
    """`text`, `bool`, `int`, `number`, or the name of a type; in brackets for a list of them."""
    choices: tuple[str, ...] = ()
    """For text, the only values allowed."""

    @property
    def is_list(self) -> bool:
        return self.type.startswith("[")

    @property
    def item_type(self) -> str:
        """The type of a list's items, or else of the value itself."""
        return self.type[1:-1] if self.is_list else self.type


class Review(NamedTuple):
    """How an output is reviewed: the criteria, the score that passes, and the most rounds."""

    criteria: str
    threshold: int
    rounds: int


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenStep:
    """What a language model is asked to do for an action, with what, and within which limits."""

    task: str
    inputs: FrozenDict[str, Expression]
    outputs_of: tuple[str, ...]
    """The actions whose output is among its inputs."""
    output: FrozenDict[str, Field]
    sets: FrozenDict[str, Read]
    """The entry that a field of the output goes into, whatever the effects assume of it."""
    tools: FrozenDict[str, str | None]
    """Each with the condition on its arguments under which a call needs approval."""
    checks: tuple[str, ...]
    max_turns: int
    review: Review | None
    run_inputs: tuple[str, ...] = ()
    """Those of the run's `inputs` that it is given."""
    model: str | None = None
    """Its own, in place of the run's."""
    temperature: float | None = None
    schema: str | None = None
    """The JSON Schema of `shape`. `output` then has only the fields that can go into the state."""
    shape: Any = field(default=None, compare=False)
    """The pydantic class of its output, if it has one."""
