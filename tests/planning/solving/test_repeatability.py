import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import goap
from tests.support.files import DATA, ROLLOUT, ROOT, run
from tests.support.random_domains import random_case

FILES = [ROOT / "domains" / "game-character.yaml", DATA / "formats" / "version-1" / "problem.yaml"]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
@pytest.mark.parametrize("mode", ["auto", "fast"])
def test_the_search_is_the_same_under_any_hash_seed(file, mode):
    searches = []
    for seed in "0", "1", "31337":
        answer = json.loads(run("plan", file, "--mode", mode, "--json", PYTHONHASHSEED=seed).stdout)
        searches.append((answer["steps"], answer["stats"]["generated"]))
    assert searches[0][0]
    assert searches[0] == searches[1] == searches[2]


def test_threads_get_the_answers_that_one_would():
    problems = [goap.load(file) for file in [*FILES, ROLLOUT, DATA / "endless.yaml"]]
    problems += [random_case(seed, undefined=False).problem for seed in range(4)]

    def solve(problem):
        try:
            result = goap.solve(problem, max_expansions=60)
        except goap.InputError as error:
            return str(error)
        return result.status, result.plan, result.lower_bound, result.stats.generated

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(solve, problems * 4)) == list(map(solve, problems)) * 4
