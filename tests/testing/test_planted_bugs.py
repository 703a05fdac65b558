"""Each bug is planted in a copy of an example. `benchmarks.bugs` times the same ones."""

import pytest

from benchmarks.bugs import BUGS, hunt


@pytest.mark.parametrize("bug", BUGS, ids=[bug.name for bug in BUGS])
def test_the_examples_own_claims_find_it_with_a_shortest_trace(bug, tmp_path):
    outcome = hunt(bug, tmp_path)
    assert (outcome.status, len(outcome.trace)) == ("failed", bug.steps)
    assert "not proven" not in outcome.explanation
    assert outcome.trace.replay(outcome.trace.problem).valid
