# distutils: language = c++
"""Finds the operators whose plain preconditions hold, without testing each operator.

Sorted precondition lists form a trie, laid out flat in preorder. A branch whose fact is false
jumps past its subtree, so the walk is one loop with no stack.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.planning.search.evaluator import Evaluator, State
from cython.cimports.goap.planning.search.successors import Branch
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

LOW_HALF = cython.declare(int64_t, 0xFFFFFFFF)

Run = cython.struct(first=cython.int, end=cython.int, depth=cython.int)


@cython.cfunc
def by_preconditions(
    start: vector[cython.int], facts: vector[cython.int], meter: Meter
) -> vector[cython.int]:
    """The operators in lexicographic order: runs that agree so far are sorted by the next fact."""
    count: cython.int = start.size() - 1
    # The fact plus one in the high half, or 0 where the list has ended; the operator in the low.
    keys: vector[int64_t] = vector[int64_t]()
    for operator in range(count):
        keys.push_back(operator)
    runs: vector[Run] = vector[Run](1, Run(first=0, end=count, depth=0))
    while not runs.empty():
        run = runs.back()
        runs.pop_back()
        meter.spend(32 * cython.cast(int64_t, run.end - run.first))
        for i in range(run.first, run.end):
            operator = keys[i] & LOW_HALF
            at = start[operator] + run.depth
            fact: int64_t = facts[at] + 1 if at < start[operator + 1] else 0
            keys[i] = fact << 32 | operator
        sort(keys.begin() + run.first, keys.begin() + run.end)
        first = run.first
        for i in range(run.first + 1, run.end + 1):
            if i == run.end or keys[i] >> 32 != keys[first] >> 32:
                if i - first > 1 and keys[first] >> 32:
                    runs.push_back(Run(first=first, end=i, depth=run.depth + 1))
                first = i
    operators: vector[cython.int] = vector[cython.int]()
    for key in keys:
        operators.push_back(key & LOW_HALF)
    return operators


class SuccessorGenerator:
    """A trie of preconditions. A branch tests one fact, and lists the operators that end there.

    Those are `_operators[first:end]`, and `skip_to` is the first branch after its subtree. The root
    has an empty mask, so its test always passes.
    """

    def __init__(self, task: Any, evaluator: Evaluator, meter: Meter) -> None:
        start, facts = ints(task.preconditions.start), ints(task.preconditions.items)
        self._operators = by_preconditions(start, facts, meter)
        self._branches = vector[Branch](
            1, Branch(mask=0, bits=0, word=0, skip_to=0, first=0, end=0)
        )
        # The facts from the root to the last operator's branch, and their branches.
        path: vector[cython.int] = vector[cython.int]()
        open_branches: vector[cython.int] = vector[cython.int](1, 0)
        position: cython.int
        for position in range(cython.cast(cython.int, self._operators.size())):
            meter.spend(16)
            operator = self._operators[position]
            own = facts.data() + start[operator]
            length: cython.size_t = start[operator + 1] - start[operator]
            shared: cython.size_t = 0
            while shared < length and shared < path.size() and path[shared] == own[shared]:
                shared += 1
            while path.size() > shared:
                self._branches[open_branches.back()].skip_to = self._branches.size()
                open_branches.pop_back()
                path.pop_back()
            for depth in range(shared, length):
                fact = evaluator.facts[own[depth]]
                path.push_back(own[depth])
                open_branches.push_back(self._branches.size())
                self._branches.push_back(
                    Branch(
                        mask=fact.mask,
                        bits=fact.bits,
                        word=fact.word,
                        skip_to=0,
                        first=position,
                        end=position,
                    )
                )
            self._branches[open_branches.back()].end = position + 1
        for branch in open_branches:
            self._branches[branch].skip_to = self._branches.size()

    def collect(self, state: State, found: cython.pointer[vector[cython.int]]) -> cython.int:
        """Append the operators to `found`, and return the number of branches tested."""
        branches = self._branches.data()
        count: cython.int = self._branches.size()
        index: cython.int = 0
        tested: cython.int = 0
        while index < count:
            branch = branches + index
            tested += 1
            if state[branch.word] & branch.mask != branch.bits:
                index = branch.skip_to
                continue
            for position in range(branch.first, branch.end):
                found.push_back(self._operators[position])
            index += 1
        return tested
