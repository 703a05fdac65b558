"""The propositions that every relaxed plan makes true (Keyder, Richter and Helmert, ECAI 2010).

Each proposition is labelled with those that every way to it passes through. Labels only shrink.
"""

from __future__ import annotations

from collections import deque

from goap.core.runtime.meter import Meter
from goap.planning.grounding.footprints import union
from goap.planning.grounding.relaxation import GOAL
from goap.planning.grounding.task import Relaxation, group

_MOST_CONDITIONS, _MOST_VISITS = 100_000, 100_000


def find_landmarks(relaxation: Relaxation, given: list[int], meter: Meter) -> list[int]:
    """Without those that are `given` at the start. None at all, if it takes too long."""
    if len(relaxation.conditions.items) > _MOST_CONDITIONS:
        return []
    conditions, effects = relaxation.conditions.rows(), relaxation.effects.rows()
    pairs = relaxation.conditions.items, relaxation.conditions.owners()
    readers = group(*pairs, relaxation.proposition_count).rows()
    labels, missing = dict.fromkeys(given, 0), list(map(len, conditions))
    queue, is_queued, seen = deque(given), set(given), set[int]()
    visits = 0
    while queue and visits < _MOST_VISITS:
        meter.check()
        is_queued.remove(proposition := queue.popleft())
        for rule in readers[proposition]:
            missing[rule] -= proposition not in seen
            if missing[rule]:
                continue
            visits, passed = visits + 1, union(map(labels.__getitem__, conditions[rule]))
            for effect in effects[rule]:
                label = labels.get(effect, -1) & (passed | 1 << effect)
                if label != labels.get(effect):
                    labels[effect] = label
                    if effect not in is_queued:
                        is_queued.add(effect)
                        queue.append(effect)
        seen.add(proposition)
    label = 0 if queue else labels.get(GOAL, 0)
    return [it for it in range(GOAL + 1, label.bit_length()) if label >> it & 1]
