"""OpenTelemetry spans, if its API is installed. They carry no arguments, outputs or messages."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any


class _NoSpan:
    """Stands in for a span where OpenTelemetry is not installed."""

    def set_attribute(self, name: str, value: object) -> None:
        pass


def span(name: str, attributes: Mapping[str, Any]) -> AbstractContextManager[Any]:
    tracer = _tracer()
    if tracer is None:
        return nullcontext(_NoSpan())
    context: AbstractContextManager[Any] = tracer.start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    )
    return context


@cache
def _tracer() -> Any:
    try:
        from opentelemetry import trace
    except ImportError:
        return None
    return trace.get_tracer("goap")
