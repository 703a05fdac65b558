from fractions import Fraction

import jsonschema
import pytest
import yaml

import goap
from goap.planning.formats.domain.schema import json_schema
from tests.support.files import DATA, ROOT

SAMPLE = DATA / "formats" / "version-1" / "problem.yaml"
PLAN = [
    "load letter van-1",
    "load crate van-1",
    "drive van-1 Aachen Bonn",
    "drive van-1 Bonn Köln",
    "unload van-1",
    "sign",
]


class Loader(yaml.SafeLoader):
    """Reads `on` and `off` as text, as editors do."""

    bool_values = yaml.SafeLoader.bool_values | {"on": "on", "off": "off", "no": "no"}


def test_the_sample_of_every_feature_keeps_its_meaning():
    problem = goap.load(SAMPLE)
    assert problem.name == "deliveries"
    assert problem.types["vehicle"].objects == ("van-1", "lorry")
    assert problem.types["town"].objects == ("Aachen", "Bonn", "Köln", "Bad Ems")
    assert problem.state["km"].initial(("Köln", "Bad Ems")) == Fraction("110.25")
    assert problem.state["toll"].entries == {("Aachen", "Bonn"): 4, ("Bonn", "Köln"): 2}
    assert problem.state["fuel"].description == "Litres in the shared tank."
    assert {name: d.type for name, d in problem.derived.items()} == {
        "load": "number",
        "reach": "bool",
        "heaviest": "number",
        "idle": "bool",
    }
    assert goap.verify(problem, PLAN).cost == 122.8
    assert goap.verify(problem, ["drive lorry Bonn Köln", *PLAN]).cost == 155.8


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted([*DATA.rglob("*.yaml"), *ROOT.glob("domains/**/*.yaml")])
        if "shop" not in f"{path.parent.name}/{path.name}"
        and not path.with_name("orders.csv").exists()
    ],
    ids=lambda path: path.name,
)
def test_examples_match_the_schema(path):
    jsonschema.validate(yaml.load(path.read_text("utf-8"), Loader), json_schema())


@pytest.mark.parametrize(
    "document",
    [
        {"gaol": "done"},
        {"version": 2},
        {"actions": {"go": {"efect": "done"}}},
        {"actions": {"go": {"effect": {"if": "ready", "then": "done"}}}},
        {"types": {"van": {"extend": "vehicle"}}},
        {"state": {"fuel": {"type": "int", "unit": "l"}}},
        {"derived": {"low": {"value": "fuel < 3", "prams": "x"}}},
        {"constraints": {"cap": {"description": "x", "allways": "done"}}},
        {"init": {"km": {"csv": "km.csv", "colums": ["a", "b"]}}},
    ],
)
def test_the_schema_refuses_unknown_keys(document):
    assert not jsonschema.Draft202012Validator(json_schema()).is_valid(document)


def test_the_schema_describes_each_key():
    schema = json_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    assert "never negative" in schema["$defs"]["action"]["properties"]["cost"]["description"]
