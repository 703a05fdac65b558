import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goap
from tests.support.files import DATA, ROLLOUT, ROLLOUT_PLAN

VERSION_1 = DATA / "formats" / "version-1"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "plan").write_bytes(content if isinstance(content, bytes) else content.encode())
        return [str(step) for step in goap.load_plan(tmp_path / "plan")]

    return read


@pytest.mark.parametrize("name", ["plan.json", "plan.ipc"])
def test_a_plan_saved_in_version_1_still_matches_its_problem(name):
    plan = goap.load_plan(VERSION_1 / name)
    verdict = goap.verify(goap.load(VERSION_1 / "problem.yaml"), plan)
    assert plan.problem_digest is not None
    assert (verdict.valid, verdict.problem_changed) == (True, False)


@pytest.mark.parametrize("name", ["plan.json", "sas_plan"])
@pytest.mark.parametrize(
    ("old", "new", "is_changed"),
    [
        ("budget: 30", "budget: 31", True),
        ("cost: 5", "cost: 6", True),
        (">= 2", ">= 1", True),
        ("[web1, web2, web3]", "[web3, web2, web1]  # reordered", False),
        ("Upgrade a web tier", "Renew a web tier", False),
    ],
)
def test_only_a_change_of_meaning_counts_as_a_change(tmp_path, name, old, new, is_changed):
    goap.save_plan(goap.load(ROLLOUT), ROLLOUT_PLAN, tmp_path / name)
    (tmp_path / "edited.yaml").write_text(ROLLOUT.read_text().replace(old, new))
    verdict = goap.verify(goap.load(tmp_path / "edited.yaml"), goap.load_plan(tmp_path / name))
    assert (verdict.valid, verdict.problem_changed) == (True, is_changed)


def test_an_invalid_plan_is_not_saved(tmp_path):
    with pytest.raises(goap.InputError, match="not valid"):
        goap.save_plan(goap.load(ROLLOUT), ROLLOUT_PLAN[:2], tmp_path / "plan.json")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "content",
    [
        "(go a)\n(stop)\n; cost = 2 (unit cost)\n",
        "0.000: ( go  a ) [1.0]\r\n\r\n1.000: (stop ) [1.0]",
        "1. (go a)\n2. (stop) ; done",
        "(go a) (stop)".encode("utf-16"),
        '\ufeff["(go a)", "(stop)"]',
        json.dumps({"steps": [{"action": "go", "args": ["a"]}, {"action": "stop"}]}),
    ],
)
def test_other_planners_spellings_are_read(read, content):
    assert read(content) == ["(go a)", "(stop)"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("(go a)\n(go b", "plan:2:1: expected a step"),
        ("2. (go a)\n1. (go b)", "plan:2:4: this step is numbered lower"),
        ("2: (go a)\n(stop)\n1: (go b)", "plan:3:4: .* start every step with its time"),
        ("1: (go a)\n(stop)\n1: (go b)", "plan:3:4: this step has the time of the one before"),
        ('{"steps": [}', "plan:1:12: not valid JSON"),
        ('{"steps": [], "steps": []}', "given twice"),
        ('{"version": 2}', "upgrade goap"),
        ('{"format": "other", "steps": []}', "its format is 'other'"),
        ('{"status": "unsolvable", "steps": []}', "a result with status 'unsolvable'"),
        ('{"cost": 3}', "'steps': field required"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_file_gets_its_place_and_cause(read, content, words):
    with pytest.raises(goap.InputError, match=words):
        read(content)


@given(name=st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda t: t == t.strip()))
def test_any_object_name_survives_both_formats(tmp_path_factory, name):
    builder = goap.Builder("names").type("thing", [name]).action("take", params={"t": "thing"})
    problem, plan = builder.goal("true").build(), [goap.Step("take", [name])]
    for file in "plan.json", "plan.txt":
        path = tmp_path_factory.getbasetemp() / file
        goap.save_plan(problem, plan, path)
        assert list(goap.load_plan(path)) == plan
