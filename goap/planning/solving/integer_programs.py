"""Has HiGHS bound an integer program from below."""

from __future__ import annotations

from concurrent.futures import wait
from math import ceil, isfinite
from typing import Any

import highspy
import numpy as np

from goap.core.runtime.meter import Meter
from goap.core.runtime.threads import Threads
from goap.planning.heuristics.operator_counting import IntegerProgram

_OPTIONS: dict[str, bool | str | float] = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    # The programs are small, and a bound that rests on fewer rewritings is easier to trust.
    "presolve": "off",
    "mip_detect_symmetry": False,
}
_SLACK = 0.25
"""Rows are whole numbers, so this lets nothing in. It keeps a true solution off every edge."""
_MARGIN = 1e-6
_SECONDS_BETWEEN_LOOKS = 0.02


def lower_bound(program: IntegerProgram, seconds: float, meter: Meter) -> int:
    """What it has proven by then; 0 if nothing, or if it finds that there is no solution."""
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in (_OPTIONS | {"time_limit": seconds}).items():
        highs.setOptionValue(name, value)
    highs.passModel(_model(program))
    highs.HandleUserInterrupt = True
    # HiGHS keeps a scheduler for each thread, so a new one leaves the caller's own use of it alone.
    running = Threads(1).submit(highs.run)
    try:
        while wait([running], _SECONDS_BETWEEN_LOOKS).not_done:
            meter.check()
    finally:
        highs.cancelSolve()
        wait([running])
    statuses = highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kTimeLimit
    bound: float = highs.getInfo().mip_dual_bound
    if highs.getModelStatus() not in statuses or not isfinite(bound):
        return 0
    return max(ceil(bound - _MARGIN * (100 + abs(bound))), 0)


def _model(program: IntegerProgram) -> highspy.HighsLp:
    model, rows = highspy.HighsLp(), program.rows
    model.num_col_, model.num_row_ = len(program.costs), len(rows)
    model.col_cost_ = np.array(program.costs, np.float64)
    model.col_lower_, model.col_upper_ = [0.0] * len(program.most), program.most
    model.integrality_ = [highspy.HighsVarType.kInteger] * len(program.most)
    # Rows of ones are exact in floats as they are, and slack would only weaken their relaxation.
    model.row_lower_ = [
        least - _SLACK * any(abs(n) > 1 for n in terms.values()) for terms, least in rows
    ]
    model.row_upper_ = [highspy.kHighsInf] * len(rows)
    model.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    model.a_matrix_.start_ = np.cumsum([0, *(len(row.terms) for row in rows)]).tolist()
    model.a_matrix_.index_ = [column for row in rows for column in row.terms]
    model.a_matrix_.value_ = [value for row in rows for value in row.terms.values()]
    return model
