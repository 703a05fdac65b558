"""Writes the steps of a timed plan as `0.000: (name args) [duration]`, which VAL reads."""

from __future__ import annotations

from goap.core.numbers import Exact, to_exact
from goap.core.schedule import ScheduledStep
from goap.planning.model.problem import Timing
from goap.planning.validate.timed.base import time_of


def timed_line(step: ScheduledStep, timing: Timing) -> str:
    """Times count from the domain's `start`, and a comment gives their dates."""
    start, length = time_of(step.start, timing), to_exact(step.minutes)
    line = f"{_decimal(start)}: {step}" + (f" [{_decimal(length)}]" if length else "")
    if timing.clock.start is None:
        return line
    return f"{line} ; {timing.text(start)} to {timing.text(start + length)}"


def _decimal(time: Exact) -> str:
    """Three decimals, or up to six after a timed literal that has them."""
    whole, millionths = divmod(round(time * 10**6), 10**6)
    return f"{whole}.{f'{millionths:06}'.rstrip('0'):0<3}"
