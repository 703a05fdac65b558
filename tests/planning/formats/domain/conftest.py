from textwrap import dedent

import pytest

import goap

WORLD = """\
types:
  place: [home, shop, web-1, Köln]
  depot: {extends: place, objects: [yard]}
  floor: [1, 2]
state:
  at: place
  lift: floor
  lit[floor]: bool
  road[place, place]: bool
  stock[depot]: int
  done: bool
  ready: bool
  count: int
  fuel: number
  unset: int
  has axe: bool
init:
  at: home
  lift: 1
  lit[2]: true
  road[home, shop]: true
  stock: 4
  ready: true
  count: 3
  fuel: 0.3
"""


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return path

    return write


@pytest.fixture
def load(write):
    """Loads a text, with no actions and no goal unless it has its own."""

    def load(text):
        text = dedent(text)
        for section, empty in (("actions", "{}"), ("goal", "true")):
            if f"\n{section}:" not in f"\n{text}":
                text += f"\n{section}: {empty}\n"
        return goap.load(write("problem.yaml", text))

    return load


@pytest.fixture
def refusal(load):
    def refusal(text):
        with pytest.raises(goap.InputError) as caught:
            load(text)
        return caught.value

    return refusal


@pytest.fixture
def world(write):
    """Loads a text as the problem file of a small domain with every kind of state."""
    domain = write("world.yaml", WORLD + "actions: {}\ngoal: true\n")
    return lambda text: goap.load(domain, write("problem.yaml", text))
