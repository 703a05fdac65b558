"""What handlers and tools declare, as plain data that decisions can use."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from goap.llm.steps import Tool
from goap.planning.model.expressions import Expression


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    """What a handler declares, as plain data."""

    idempotent: bool = False
    retries: int = 3
    backoff: float = 0.5
    has_check: bool = False
    has_undo: bool = False
    parameters: tuple[str, ...] = ()
    """Those of the action's that the handler takes."""
    expressions: Mapping[str, Expression] = field(default_factory=dict)
    outputs: tuple[str, ...] = ()
    """The actions whose output it takes."""
    all_outputs: tuple[str, ...] = ()
    """The actions of which it takes the outputs of all steps."""
    collections: tuple[str, ...] = ()
    """The types and the tables that it takes whole."""
    run_inputs: tuple[str, ...] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)
    """The arguments that a model has proposed for a tool."""
    secret: tuple[str, ...] = ()
    """Inputs, fields of the output, and the state that secret inputs are read from."""
    is_open: bool = False
    tools: Mapping[str, Offer] = field(default_factory=dict)


class Offer(NamedTuple):
    """A tool that an open step may call."""

    tool: Tool
    approval: str | None
    defaults: Mapping[str, Any]
    policy: Policy
