"""Hands a shop to CP-SAT, with ever longer horizons until what it proves holds for all time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from goap.core.errors import InternalError
from goap.core.numbers import Exact
from goap.core.options import Options
from goap.core.runtime.meter import LimitError, Meter
from goap.scheduling.encoding.encoder import EncodedShop
from goap.scheduling.encoding.horizon import LONGEST
from goap.scheduling.exact.cpsat.horizons import Horizons
from goap.scheduling.exact.cpsat.limits import fits
from goap.scheduling.exact.cpsat.search import Answer, CpSat, Hint
from goap.scheduling.model.shop import Slot
from goap.scheduling.solving.warm_starts import slots_of
from goap.scheduling.validate.schedule import Checked

_GROWTH = 4


class Claim(NamedTuple):
    """What CP-SAT has proven of all the schedules of a shop, however long."""

    lower_bound: Exact
    is_settled: bool
    """Nothing beats the best schedule; so if there is none, the shop is impossible."""


class CpSatSearch:
    """CP-SAT's turn at a shop. It starts from the best schedule so far, if there is one."""

    def __init__(
        self,
        encoded: EncodedShop,
        best: Checked | None,
        accept: Callable[[Sequence[Slot]], Checked],
        heartbeat: Callable[[], object],
    ) -> None:
        """`accept` checks and keeps each schedule that is found."""
        self._encoded, self._best = encoded, best
        self._accept, self._heartbeat = accept, heartbeat

    def claims(self, options: Options, meter: Meter, seconds: float) -> Iterator[Claim]:
        """One for each horizon. They end unsettled only if a proof needs too large a model."""
        horizons = Horizons(self._encoded.task)
        wanted = horizons.first_try(self._end)
        horizon = horizons.shortened(wanted, self._cost, self._end)
        while (
            self._end is not None and horizon > self._end and not fits(self._encoded.task, horizon)
        ):
            horizon = (self._end + horizon) // 2
        while fits(task := self._encoded.task, horizon):
            answer = CpSat(task, horizon, meter.check, self._heartbeat).solve(
                self._hints(), seconds - meter.elapsed, options.thread_count, options.seed
            )
            self._take(answer, horizon)
            bounds = [horizons.least_cost_past(horizon)]
            bounds += [answer.lower_bound] if answer.columns or not answer.is_settled else []
            bound = min((bound for bound in bounds if bound is not None), default=0)
            is_settled = answer.is_settled and horizons.suffices(horizon, self._cost)
            yield Claim(self._encoded.cost(bound), is_settled)
            if is_settled or horizon >= LONGEST:
                return
            if answer.is_interrupted or not answer.is_settled:
                raise LimitError("interrupt" if answer.is_interrupted else "time")
            if horizon == task.horizon:
                self._encoded = EncodedShop(self._encoded.shop, min(_GROWTH * horizon, LONGEST))
                horizons = Horizons(self._encoded.task)
            horizon = horizons.shortened(_GROWTH * (horizon + 1), self._cost, self._end)

    @property
    def _cost(self) -> int | None:
        """The first level of the best schedule, as the task counts it."""
        if self._best is None:
            return None
        zero, one = self._encoded.cost(0), self._encoded.cost(1)
        return ceil(Fraction(self._best.levels[0] - zero) / (one - zero))

    @property
    def _end(self) -> int | None:
        """Of the best schedule's work."""
        if self._best is None:
            return None
        return max([self._encoded.task.now, *(b.end for b in self._best.bookings.values())])

    def _hints(self) -> dict[int, Hint]:
        slots = slots_of(self._best) if self._best else []
        changeovers = {slot.key: slot.changeover_start for slot in slots}
        return {
            number: Hint(start, mode, changeovers[self._encoded.keys[number]])
            for number, (start, mode) in self._encoded.numbered(slots).items()
        }

    def _take(self, answer: Answer, horizon: int) -> None:
        """Keep its schedule, and hold its proof against what the checker knows."""
        found = self._accept(self._encoded.slots(*answer.columns)) if answer.columns else None
        if answer.is_settled:
            if found and found.levels[0] != self._encoded.cost(answer.lower_bound):
                raise InternalError("CP-SAT and the checker disagree on a cost; a bug in goap")
            known = self._best if (self._end or 0) <= horizon else None
            if known and not (found and found.levels <= known.levels):
                raise InternalError("a checked schedule beats what CP-SAT proved; a bug in goap")
        if found and (self._best is None or found.levels < self._best.levels):
            self._best = found
