# distutils: language = c++
"""What the decoders of activity lists share: decoding in parts, on top of a prefix that is kept."""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.decoder import Choice, free_choice, scrambled
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution
from cython.cimports.goap.scheduling.encoding.problem_data import TARDINESS, ProblemData
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libcpp.vector import vector


class Decoder:
    """Turns an activity list into `solution`. In a list, each operation follows its predecessors.

    A list that breaks a hard rule still gets a score, by how far it does.
    """

    def __init__(self, data: ProblemData, meter: Meter) -> None:
        self.solution, self.data, self.meter = Solution(data), data, meter
        self.order = vector[cython.int](data.size)
        self.choices = vector[Choice](data.size, free_choice())
        self.prefix_costs, self.convexity = vector[cython.double](data.size + 1, 0), 0
        self.fingerprints = vector[uint64_t](data.size + 1, 0)
        self.fixed = self.position = 0
        self.looks_ahead = self.fills_gaps = False
        self._shares = vector[uint64_t](data.groups.size(), 0)
        firsts: vector[cython.int] = vector[cython.int](data.groups.size(), NONE)
        for operation in range(data.groups.size()):
            group: cython.int = data.groups[operation]
            firsts[group] = operation if firsts[group] == NONE else firsts[group]
            self._shares[operation] += scrambled(operation, 0)
            self._shares[firsts[group]] -= scrambled(operation, 0)

    def decode(self, order: vector[cython.int], choices: list[tuple[int, ...]]) -> None:
        """`choices` is empty, or has the fields of a `Choice` for each operation."""
        self.order = order
        self.choices.assign(self.data.size, free_choice())
        for index, (mode_id, goes_last, finish_from, finish_by) in enumerate(choices):
            self.choices[index] = Choice(
                mode=mode_id, goes_last=goes_last, finish_from=finish_from, finish_by=finish_by
            )
        with cython.nogil:
            self.run()

    def run(self) -> cython.int:
        """Decode the whole list afresh."""
        self.fix(0)
        self.extend(self.data.size)
        return self.conclude()

    def surcharge(self, job: cython.int, finish: cython.int) -> cython.double:
        late: cython.double = max(0, finish - self.data.jobs[job].due)
        return (
            self.convexity
            * self.data.levels[0].of[TARDINESS]
            * self.data.weights[job]
            * late
            * late
        )

    def fix(self, length: cython.int) -> cython.int:
        """Keep as much of this prefix as the rest of the list cannot change, and rewind to it."""
        return 0

    def rewind(self) -> cython.int:
        return 0

    def extend(self, length: cython.int) -> cython.int:
        """Place operations until at least this many are."""
        return 0

    def closed(self, length: cython.int) -> cython.int:
        """The longest prefix, up to this length, that has all or none of each group of lags."""
        if self._shares.empty():
            return length
        closed = self.fixed if self.fixed <= length else 0
        unclosed: uint64_t = 0
        for position in range(closed, length):
            unclosed += self._shares[self.order[position]]
            closed = closed if unclosed else position + 1
        return closed

    def settle(self) -> cython.int:
        """Place more, until each group that is begun is whole, so that nothing can move again."""
        unclosed: uint64_t = 0
        length = self.fixed
        while not self._shares.empty() and (unclosed or length < self.position):
            unclosed += self._shares[self.order[length]]
            length += 1
        return self.extend(length)

    def is_broken(self) -> cython.bint:
        """True only if what is settled breaks a hard rule."""
        return False

    def conclude(self) -> cython.int:
        """Score the schedule, once all are placed."""
        return 0
