"""A fuzzer whose seeds are refused at the first line would run for ever and try nothing."""

import pytest

from tests.fuzzing.fuzz import TARGETS, reader, seeds


@pytest.mark.parametrize("target", TARGETS)
def test_every_seed_is_read_to_its_end(target, tmp_path):
    read = reader(target, tmp_path)
    results = [read(seed) for seed in seeds(target)]
    # A verdict is true if the plan is valid, and a reading if it was understood.
    assert results
    assert all(results), results
