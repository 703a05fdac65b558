"""Faults that only one start in a wide range shows are found whatever the seed."""

import pytest

import goap
from goap import Action, testing

WIDE = [0, 100_000]


def failing_start(problem, condition, ranges):
    starts = []
    for seed in 0, 1:
        with pytest.raises(testing.PropertyError) as caught:
            testing.check_always(problem, condition, ranges=ranges, seed=seed, time_limit=60)
        starts.append(caught.value.outcome.trace.init)
    assert starts[0] == starts[1]
    return starts[0]


def account(*actions, **state):
    state = {"balance": 500, "amount": 137, "fee": 0, "bad": False} | state
    builder = goap.Builder("account").init(state).goal("true")
    for name, value in (state | {"paid": False, "charged": False}).items():
        builder.state(name, {bool: "bool", int: "int", float: "number"}[type(value)])
    for action in actions:
        builder.action(action.name, pre=action.pre, effect=action.effect)
    return builder


def withdraw(*pre):
    return Action("withdraw", pre=["not paid", *pre], effect=["paid", "balance -= amount"])


def test_the_edge_of_a_precondition():
    problem = account(withdraw("balance >= amount - 1")).build()
    assert failing_start(problem, "balance >= 0", {"balance": WIDE}) == {"balance": 136}
    assert failing_start(problem, "balance >= 0", {"amount": WIDE}) == {"amount": 501}


def test_an_edge_that_earlier_steps_move():
    charge = Action("charge", pre="not charged and balance > 9", effect=["charged", "balance -= 9"])
    problem = account(charge, withdraw("charged", "balance >= amount - 1")).build()
    assert failing_start(problem, "balance >= 0", {"balance": WIDE}) == {"balance": 145}


def test_the_edge_of_a_decimal():
    problem = account(withdraw("balance > amount - 0.005"), balance=500.0, amount=19.99).build()
    assert failing_start(problem, "balance >= 0", {"balance": WIDE}) == {"balance": 19.9851}


@pytest.mark.parametrize(
    ("condition", "start"),
    [
        ("3 * balance + 1 == 7000", {"balance": 2333}),
        ("balance * balance == 1522756", {"balance": 1234}),
        ("balance // 7 == 1000 and balance % 7 == 0", {"balance": 7000}),
        ("abs(balance - 4321) < 1", {"balance": 4321}),
        (
            "balance == 777 and amount == 4242 and fee == 31",
            {"balance": 777, "amount": 4242, "fee": 31},
        ),
        ("balance == 2 * amount + 1 and amount == 4242", {"balance": 8485, "amount": 4242}),
        ("balance == amount + 3 and amount > 99999", None),
        ("balance >= 99999 and amount <= 0", {"balance": 99999, "amount": 0}),
    ],
)
def test_thresholds_wherever_they_stand(condition, start):
    ranges = {"balance": [0, 100_003], "amount": WIDE, "fee": WIDE}
    start = start or {"balance": 100_003, "amount": 100_000}
    places = [
        (account(Action("go", pre=condition, effect="bad")), "not bad"),
        (account(Action("go", effect={"if": condition, "do": "bad"})), "not bad"),
        (account().derived("odd", condition), "not odd"),
        (
            account(Action("go", effect="bad")).constraint("c", f"not bad or ({condition})"),
            "not bad",
        ),
    ]
    for builder, claim in places:
        assert failing_start(builder.build(), claim, ranges) == start


def test_one_entry_among_many_in_a_file(tmp_path):
    (tmp_path / "bins.yaml").write_text(f"""
types: {{bin: {[f"b{n}" for n in range(8)]}}}
state:
  stock[bin]: int
  order[bin]: int
  sent: bool
actions:
  ship:
    params: {{b: bin}}
    pre: ["not sent", "stock[b] >= order[b] - (1 if b == b7 else 0)"]
    effect: [sent, "stock[b] -= order[b]"]
init: {{stock: 500, order: 137}}
goal: sent
ranges: {{stock: [0, 9999]}}
properties: {{covered: "all(stock[b] >= 0 for b in bin)"}}
""")
    [outcome] = testing.run(tmp_path / "bins.yaml", time_limit=120).outcomes
    assert outcome.trace.init == {"stock[b7]": 136}


def test_no_start_leaves_its_range():
    problem = account(withdraw("balance >= amount - 1")).build()
    outcome = testing.check_always(problem, "balance >= 0", ranges={"balance": [137, 1000]})
    assert outcome.status == "sampled"
