import pytest

import goap

DOMAIN = """
types: [room]
state:
  at: room
  size[room]: int
  door[room, room]: bool
actions:
  go:
    params: {to: room}
    pre: door[at, to]
    effect: at = to
"""
ROOMS = DOMAIN + "objects: {room: [hall, den]}\n"


@pytest.mark.parametrize("section", ["objects", "types"])
def test_a_problem_file_comes_before_or_after_its_domain(write, section):
    domain = write("domain.yaml", DOMAIN + "init: {at: den}\ngoal: false")
    text = f"{section}: {{room: [hall, den]}}\ninit: {{at: hall, door: [[hall, den]]}}\n"
    problem = write("tour.yaml", text + "goal: at == den")
    assert goap.load(domain, problem) == goap.load(problem, domain)
    assert goap.load(problem, domain).name == "tour"
    assert goap.verify(goap.load(problem, domain), ["go den"]).valid


def test_a_bare_name_in_a_later_file_replaces_the_table(write):
    domain = write("d.yaml", ROOMS + "init: {size: {hall: 1, den: 2}, door: [[hall, den]]}")
    later = write("p.yaml", "init:\n  size[den]: 5\n  door: [[den, hall]]\ngoal: true")
    state = goap.load(domain, later).state
    assert state["size"].entries == {("hall",): 1, ("den",): 5}
    assert state["door"].entries == {("den", "hall"): True}


def test_a_given_goal_replaces_the_files(write):
    path = write("d.yaml", ROOMS + "init: {at: hall}")
    assert goap.verify(goap.load(path, goal="at == hall"), []).valid
    with pytest.raises(goap.InputError, match="there is no goal"):
        goap.load(path)
    with pytest.raises(goap.InputError, match=r"^goal: unknown name 'hal'"):
        goap.load(path, goal="at == hal")


def test_includes_are_relative_and_read_once(write, load):
    write("parts/rooms.yaml", ROOMS)
    write("parts/left.yaml", "include: rooms.yaml\ninit: {at: hall}")
    write("right.json", '{"include": "parts\\\\rooms.yaml", "init": {"at": "den"}}')
    problem = load("include: [parts/left.yaml, right.json]")
    assert list(problem.actions) == ["go"]
    assert problem.state["at"].default == "den"


def test_mistakes_across_files(write, refusal):
    write("a.yaml", "include: problem.yaml")
    write("rooms.yaml", ROOMS)
    assert "in a circle" in refusal("include: a.yaml").reason
    assert "did you mean 'rooms.yaml'" in refusal("include: room.yaml").reason
    twice = refusal("include: rooms.yaml\nactions: {go: {}}")
    assert "the action 'go' is given twice" in twice.reason
    assert twice.reason.endswith("rooms.yaml:8:3")
    with pytest.raises(goap.InputError, match="no actions"):
        goap.load(write("only.yaml", "goal: done"))
    with pytest.raises(goap.InputError, match="empty"):
        goap.load(write("blank.yaml", "# nothing\n"))


def test_types_hold_their_subtypes_and_may_overlap(load):
    types = load("""
        types:
          thing: [rock]
          van: {extends: vehicle, objects: [v1]}
          vehicle: {extends: thing}
          red: [v1, rock]
    """).types
    assert types["thing"].objects == types["object"].objects == ("rock", "v1")
    assert types["van"].parents == ("vehicle",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("types: {a: {extends: b}, b: {extends: a}}", "in a circle"),
        ("types: {van: {extends: vehical}, vehicle: []}", "did you mean 'vehicle'"),
        ("types: {a: [x, x]}", "given twice"),
        ("types:\n  a: x, y", "like [a, b]"),
        ("types: {int: [x]}", "built in"),
        ("types: [room]\nobjects: {rooms: [x]}", "did you mean 'room'"),
        ("state: {fuel: float}", "did you mean 'number'"),
        ("state: {fuel: 3}", "belongs in `init`"),
        ("state:\n  a[b][c]: int", "like `fuel` or `road[a, b]`"),
    ],
)
def test_mistakes_in_declarations(refusal, text, cause):
    assert cause in refusal(text).reason


@pytest.mark.parametrize(
    "init",
    [
        "size[den]: 2\n  size: 9",
        "size: 9\n  size['den']: 2",
        "size: {default: 9, den: 2}",
        "size: {den: '2', hall: 9.0}",
        "size: [[hall, 9], [den, 2]]",
    ],
)
def test_forms_of_init(load, init):
    size = load(f"{ROOMS}init:\n  {init}").state["size"]
    assert (size.initial(("hall",)), size.initial(("den",))) == (9, 2)


def test_unset_state_is_an_error_only_when_read(load):
    problem = load(ROOMS + "goal: door[hall, den] or size[den] > 0")
    assert (problem.state["size"].default, problem.state["door"].default) == (None, False)
    assert "size[den] is read but was never set" in goap.verify(problem, []).explanation


@pytest.mark.parametrize(
    ("init", "cause"),
    [
        ("siez: 1", "did you mean 'size'"),
        ("size[dne]: 1", "did you mean 'den'"),
        ("size: 1.5", "whole number"),
        ("size: true", "must be a number"),
        ("size: [1, 2]", "subscripts and then a value"),
        ("size:", "needs a value"),
        ("door: yes", "true or false"),
        ("door: [hall, den]", "takes 2 subscripts"),
        ("at: [hall]", "one value"),
        ("at: hal", "did you mean 'hall'"),
        ("size: {den: 1}\n  size[den]: 1", "`size[den]` is given twice"),
    ],
)
def test_mistakes_in_init(refusal, init, cause):
    assert cause in refusal(f"{ROOMS}init:\n  {init}").reason
