"""A domain or a shop that is edited under a live run."""

import shutil

import pytest

import goap
from tests.support.files import run as command

PAYMENTS = """
types: {bill: [rent, gas], method: [card, cash]}
state: {balance: number, "paid[bill]": bool, used: method}
init: {balance: 100.5, used: cash}
actions:
  pay:
    params: {b: bill}
    pre: not paid[b] and (b == rent or paid[rent])
    effect: ["paid[b]", balance -= 80, used = card]
    approval: b == gas
  top_up: {effect: balance += 100, cost: 5, approval: true}
constraints: {no overdraft: balance >= 0}
goal: all(paid[b] for b in bill)
"""
STEPS = ["(pay rent)", "(top_up)", "(pay gas)"]


class Office:
    """Has paid the rent, and waits for approval of the top-up."""

    def __init__(self, folder, store, text=PAYMENTS, **options):
        self.file, self.calls = folder / "domain.yaml", []
        self.file.write_text(text)
        self.handlers = {"pay": self.pay, "settle": self.pay, "top_up": self.top_up}
        self.store, self.options = store, options

    def pay(self, b):
        self.calls.append(b)

    def top_up(self):
        self.calls.append("top up")

    @property
    def runner(self):
        return goap.Runner(self.handlers, self.store)

    def start(self):
        return self.runner.start(goap.load(self.file), id="r", plan=STEPS, **self.options)

    def edit(self, *replacements):
        for old, new in replacements:
            self.file.write_text(self.file.read_text().replace(old, new))

    def approve(self, **options):
        self.runner.approve("r", **options)
        return self.runner.resume("r")

    def finish(self):
        for _ in range(5):
            if (run := self.runner.resume("r")).status == "waiting":
                self.runner.approve("r")
        assert run.status == "done", run.explanation
        return run


@pytest.fixture
def office(tmp_path, store):
    office = Office(tmp_path, store)
    assert office.start().status == "waiting"
    return office


def test_the_question_says_what_changed_and_a_plain_approval_loses_nothing(office):
    office.edit(("balance", "funds"))
    asked = office.approve().question
    for words in (
        "state balance is gone",
        "state funds is new",
        "action pay differs",
        "balance = 20.5",
    ):
        assert words in asked["text"]
    assert [row["name"] for row in asked["lost"]] == ["balance"]
    with pytest.raises(goap.InputError, match=r"would lose balance = 20\.5.*--rename OLD=NEW"):
        office.approve()
    office.approve(rename={"balance": "funds"}, by="the clerk")
    run = office.finish()
    assert (office.calls, run.state["funds"]) == (["rent", "top up", "gas"], 40.5)
    assert "yes from the clerk; balance is now funds" in run.export()
    assert (
        next(e for e in run.events if e["type"] == "step_started")["increases"][0][0] == "balance"
    )


@pytest.mark.parametrize(
    ("edits", "lost", "rename"),
    [
        ([("rent", "lease")], "paid[rent] = true", {"rent": "lease"}),
        ([("rent", "lease")], "paid[rent] = true", {"paid['rent']": "paid[lease]"}),
        ([("paid", "settled")], "paid[rent] = true", {"paid": "settled"}),
        ([("card", "visa")], "used = card", {"card": "visa"}),
        (
            [
                ("balance: number", '"pot[method]": number'),
                ("balance: 1", "pot: 1"),
                ("balance -= 80", '"pot[card] -= 80"'),
                ("balance += 100", '"pot[card] += 100"'),
                ("balance >= 0", '"pot[card] >= 0"'),
            ],
            "balance = 20.5",
            {"balance": "pot[card]"},
        ),
    ],
)
def test_names_objects_values_and_subscripts_are_mapped(office, edits, lost, rename):
    office.edit(*edits)
    assert lost in office.approve().explanation
    office.approve(rename=rename)
    office.finish()
    assert office.calls == ["rent", "top up", "gas"]


def test_a_value_of_another_type_is_dropped_by_name_and_then_comes_from_the_file(office):
    office.edit(("balance: number", "balance: int"), ("100.5", "90"))
    assert "balance = 20.5" in office.approve().explanation
    office.approve(drop=["balance"])
    assert office.finish().state["balance"] == 110


def test_an_edit_that_loses_nothing_takes_a_plain_approval_and_keeps_the_run_s_values(office):
    office.edit(("100.5", "500"), ("[rent, gas]", "[rent, gas, water]"), ("+= 100", "+= 200"))
    asked = office.approve().question
    assert asked["lost"] == []
    assert "object water is new" in asked["text"]
    assert "the initial value of balance differs" in asked["text"]
    assert office.finish().state["balance"] == 60.5


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rename": {"balanse": "funds"}}, "did you mean 'balance'"),
        ({"rename": {"balance": "used"}}, "used would have two records"),
        ({"rename": {"balance": "funds"}, "drop": ["balance"]}, "both renamed and dropped"),
        ({"rename": {"balance": "funds"}}, r"would lose paid\[rent\] = true"),
        ({"rename": ["balance"]}, "expected names"),
    ],
)
def test_a_mapping_that_would_lose_something_is_refused(office, options, words):
    office.edit(("balance", "funds"), ("paid", "settled"))
    asked = office.approve().question
    with pytest.raises(goap.InputError, match=words):
        office.approve(**options)
    assert office.runner.get("r").question == asked


def test_a_mapping_to_a_wrong_name_is_asked_about_again(office):
    office.edit(("balance", "funds"))
    office.approve()
    assert "fund = 20.5" in office.approve(rename={"balance": "fund"}).explanation
    office.approve(rename={"fund": "funds"})
    assert office.finish().state["funds"] == 40.5


def test_a_value_is_mapped_to_one_of_another_type(office):
    office.edit(('bill]": bool', 'bill]": method'), ("not paid[b]", "paid[b] == cash"))
    office.edit(("or paid[rent]", "or paid[rent] == card"), ('"paid[b]"', '"paid[b] = card"'))
    office.edit(("used: cash", "used: cash, paid: cash"), ("all(paid[b]", "all(paid[b] == card"))
    assert "paid[rent] = true" in office.approve().explanation
    office.approve(rename={"true": "card"})
    office.finish()
    assert office.calls == ["rent", "top up", "gas"]


@pytest.mark.parametrize("leftover", ["", "  idle: {pre: balance < 0, effect: used = cash}\n"])
def test_a_renamed_name_that_is_still_declared_can_be_mapped(office, leftover):
    office.edit(("balance", "funds"), ("{funds: n", "{balance: number, funds: n"))
    office.edit(("{funds: 1", "{balance: 0, funds: 1"), ("actions:\n", f"actions:\n{leftover}"))
    office.handlers["idle"] = office.top_up
    asked = office.approve().question
    assert ("balance = 20.5" in asked["text"], bool(asked["lost"])) == (True, not leftover)
    office.approve(rename={"balance": "funds"})
    assert office.finish().state["funds"] == 40.5


def test_the_check_of_a_step_that_was_cut_off_follows_its_renamed_action(tmp_path, store):
    office, checks = Office(tmp_path, store), iter([KeyboardInterrupt, False])

    def check():
        if (answer := next(checks)) is KeyboardInterrupt:
            raise KeyboardInterrupt
        return answer

    office.handlers["pay"] = office.handlers["settle"] = goap.handler(check=check)(lambda: None)
    with pytest.raises(KeyboardInterrupt):
        office.start()
    office.edit(("  pay:", "  settle:"))
    assert "the step (pay rent)" in office.runner.resume("r").explanation
    assert "its check is false" in office.approve(rename={"pay": "settle"}).steps[0].error


def test_undoing_the_edit_withdraws_the_question(office):
    office.edit(("balance", "funds"))
    office.approve()
    office.edit(("funds", "balance"))
    assert office.runner.resume("r").explanation == "approve (pay gas), given that `gas == gas`?"
    assert office.finish().state["balance"] == 40.5


def test_the_effects_of_a_step_that_was_cut_off_are_mapped_too(tmp_path, store):
    def crash(b):
        raise KeyboardInterrupt

    office = Office(tmp_path, store)
    office.handlers["pay"] = crash
    with pytest.raises(KeyboardInterrupt):
        office.start()
    office.handlers["pay"] = office.pay
    office.edit(("balance", "funds"))
    assert office.runner.resume("r").question["about"] == "outcome"
    assert "balance = 20.5" in office.approve().explanation
    office.approve(rename={"balance": "funds"})
    assert (office.finish().state["funds"], office.calls) == (40.5, ["top up", "gas"])


def test_a_renamed_action_keeps_its_output_its_undo_and_what_people_said_of_it(tmp_path, store):
    office, undone = Office(tmp_path, store, allow=["pay", "top_up"]), []
    pay = goap.handler(undo=lambda output: undone.append(output))(lambda b: f"receipt for {b}")
    office.handlers = {"pay": pay, "settle": pay, "top_up": office.top_up}
    office.start()
    office.approve()
    office.runner.reject("r")
    office.edit(("  pay:", "  settle:"))
    office.handlers["top_up"] = lambda settle: None
    asked = office.runner.resume("r").question
    assert [row["kind"] for row in asked["lost"]] == ["step", "ban", "allowed"]
    run = office.approve(rename={"pay": "settle"})
    assert (run.status, undone) == ("failed", ["receipt for rent"])


def test_a_secret_stays_hidden_in_the_question_and_in_the_refusal(tmp_path, store):
    office = Office(tmp_path, store)
    office.handlers["pay"] = goap.handler(inputs={"x": "balance"}, secret=["x"])(lambda x: None)
    office.edit(("100.5", "9191"))
    office.start()
    office.edit(("balance", "funds"))
    office.handlers["pay"] = office.pay
    run = office.approve()
    with pytest.raises(goap.InputError) as refusal:
        office.approve()
    assert "balance = [secret]" in run.explanation
    assert "9111" not in f"{run.to_dict()} {run.events} {refusal.value}"


def test_the_command_maps_drops_and_finds_files_that_have_moved(tmp_path):
    (first := tmp_path / "first").mkdir()
    Office(first, tmp_path / "runs.db").start()
    shutil.move(first, tmp_path / "second")
    file, handlers = tmp_path / "second" / "domain.yaml", tmp_path / "handlers.py"
    file.write_text(PAYMENTS.replace("balance", "funds").replace("used", "last"))
    handlers.write_text("def pay(): pass\ndef top_up(): pass\n")
    options = "--store", tmp_path / "runs.db", "--handlers", handlers
    goap.Runner(store=tmp_path / "runs.db").approve("r")
    assert "balance = 20.5" in command("runs", "resume", "r", file, *options).stdout
    done = command("runs", "approve", "r", "--rename", "balance=funds", "--drop", "used", *options)
    assert (done.returncode, "approve (top_up)?" in done.stdout) == (4, True)


def test_a_path_through_a_folder_that_is_gone_is_still_followed(tmp_path, monkeypatch):
    office = Office(tmp_path, tmp_path / "runs.db")
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path / "scratch")
    office.runner.start(goap.load("../domain.yaml"), id="r")
    (tmp_path / "scratch").rmdir()
    office.finish()


class Floor:
    """A run of a shop, jammed at one step, which then turns out not to have happened."""

    def __init__(self, store, shop, jam):
        self.calls, self._jams = [], [jam]
        process = goap.handler(undo=lambda job: self.calls.append(f"undo {job}"))(self._process())
        self.runner = goap.Runner({"process": process}, store)
        assert self.runner.start(shop.build(), id="r").question["about"] == "outcome"
        self.runner.reject("r")
        self.before, self.calls[:] = list(self.calls), []

    def _process(self):
        def process(job, step, machine):
            if job + step in self._jams:
                raise RuntimeError(self._jams.pop())
            self.calls.append(f"{job}{step} {machine}")

        return process

    def go_on(self, shop, **options):
        self.asked = self.runner.resume("r", shop.build()).explanation
        self.runner.approve("r", **options)
        return self.runner.resume("r", shop.build())


def pins(*orders, second="mill"):
    builder = goap.ShopBuilder().step("pin", 1, ("saw", 2)).step("pin", 2, (second, 3))
    for number, name in enumerate(orders):
        builder.order(name, product="pin", release=10 * number)
    return builder


def test_a_new_order_routing_and_precedence_are_followed(store):
    floor = Floor(store, pins("A", "B"), "A2")
    run = floor.go_on(pins("A", "B", "C", second="lathe").precedence("B", "C"))
    assert (run.status, floor.before) == ("done", ["A1 saw"])
    assert floor.calls == ["A2 lathe", "C1 saw", "C2 lathe", "B1 saw", "B2 lathe"]
    assert all(words in floor.asked for words in ("order C is new", "precedence of order B is new"))


def test_an_order_that_is_taken_off_undoes_nothing(store):
    floor = Floor(store, pins("A", "B"), "B2")
    assert (floor.go_on(pins("A")).status, floor.calls) == ("done", [])


def test_a_renamed_order_or_step_is_not_made_twice(store):
    floor = Floor(store, pins("A"), "A2")
    with pytest.raises(goap.InputError, match="would lose A step 1 is finished"):
        floor.go_on(pins("Z"))
    assert (floor.go_on(pins("Z"), rename={"A": "Z"}).status, floor.calls) == ("done", ["Z2 mill"])


def test_an_order_in_place_of_another_is_made_once_that_is_dropped(store):
    floor = Floor(store, pins("A"), "A2")
    assert (floor.go_on(pins("Z"), drop=["A"]).status, floor.calls) == (
        "done",
        ["Z1 saw", "Z2 mill"],
    )


def test_an_edit_that_leaves_no_schedule_waits_to_be_mended(store):
    floor = Floor(store, pins("A"), "A2")
    run = floor.go_on(pins("A").order("B", product="pin", deadline=1))
    assert (run.question["about"], floor.calls) == ("planning", [])
    floor.runner.approve("r")
    assert floor.go_on(pins("A", "B")).status == "done"
    assert floor.calls == ["A2 mill", "B1 saw", "B2 mill"]


def routed(*machines, order="A"):
    return goap.ShopBuilder().order(order, [(machine, 2) for machine in machines])


@pytest.mark.parametrize(
    ("machines", "answer", "calls"),
    [
        (["lathe", "saw", "mill"], {"rename": {"1": "2"}}, ["A1 lathe", "A3 mill"]),
        (["lathe", "saw", "mill"], {"rename": {"A step 1": "A step 2"}}, ["A1 lathe", "A3 mill"]),
        (["mill"], {"drop": ["A step 1"]}, ["A1 mill"]),
        (["lathe", "mill", "oven"], {"rename": {"1": "1"}}, ["A2 mill", "A3 oven"]),
    ],
)
def test_a_renumbered_routing_neither_repeats_nor_skips_work(store, machines, answer, calls):
    floor = Floor(store, routed("saw", "mill"), "A2")
    with pytest.raises(goap.InputError, match="would lose A step 1 is finished"):
        floor.go_on(routed(*machines))
    assert (floor.go_on(routed(*machines), **answer).status, floor.calls) == ("done", calls)


def test_another_machine_for_a_finished_step_takes_a_plain_approval(store):
    floor = Floor(store, pins("A", "B"), "B2")
    assert (floor.go_on(pins("A", "B", second="lathe")).status, floor.calls) == (
        "done",
        ["B2 lathe"],
    )
    assert "A step 2 is finished" in floor.asked


def test_a_finished_step_can_be_dropped_to_be_done_again(store):
    floor = Floor(store, routed("saw", "mill"), "A2")
    more = goap.ShopBuilder().order("A", [("saw", 2), ("mill", 2)], quantity=50)
    assert (floor.go_on(more, drop=["A"]).status, floor.calls) == ("done", ["A1 saw", "A2 mill"])


def test_an_order_is_renamed_though_a_step_has_its_name(store):
    floor = Floor(store, routed("saw", "mill", order="1"), "12")
    run = floor.go_on(routed("saw", "mill", order="Z"), rename={"1": "Z"})
    assert (run.status, floor.calls) == ("done", ["Z2 mill"])


def test_a_refused_step_goes_to_the_machine_that_an_edit_adds(store):
    calls = []

    def process(machine):
        if machine == "mill":
            raise goap.RefusedError("the mill is locked out")
        calls.append(machine)

    runner = goap.Runner([process], store)
    runner.reject(runner.start(routed("mill").build(), id="r").id)
    for shop, status in (routed("mill", "saw"), "waiting"), (routed("lathe", "saw"), "done"):
        for _ in range(2):
            if runner.resume("r", shop.build()).status == "waiting":
                runner.approve("r")
        assert runner.resume("r", shop.build()).status == status
    assert calls == ["lathe", "saw"]
