"""Exported problems allow the same steps at the same costs, in every state that is looked at."""

from fractions import Fraction
from itertools import product
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

import goap
from goap.core.frozen import FrozenDict
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Parameter
from goap.planning.model.problem import ActionSchema, Constraint, Derived, Effect, StateTable, Type
from goap.planning.validate.state import State, UndefinedError
from goap.planning.validate.transition import step_cost, successor

# `left` and `right` overlap, so one of them cannot be a PDDL type.
TYPES = {"object": "abcd", "thing": "abc", "left": "ab", "right": "bc", "lone": "d", "none": ""}
SUBTYPES = {"thing": ["thing", "left", "right", "none"], "object": list(TYPES)}
NUMBERS = [0, 1, 2, 3, -1, Fraction(1, 2), Fraction(1, 3)]


class RandomProblem:
    """Few variable names are used, so that they often hide each other."""

    def __init__(self, random, changing_numbers=True):
        self.random = random
        self.pick = random.choice
        self.tables = {}
        for kind, fixed, arity in product(["bool", "number", "thing"], ["", "fixed-"], range(3)):
            self.add_table(f"{fixed}{kind}{arity}", kind, arity)
        self.targets = [
            name
            for name, table in self.tables.items()
            if "fixed" not in name and (changing_numbers or table.type != "number")
        ]
        self.derived = {}
        for kind in random.sample(["bool", "number", "thing"], 3):
            self.add_derived(kind)

    def add_table(self, name, kind, arity):
        values = {"bool": [False, True], "number": NUMBERS, "thing": "abc"}[kind]
        keys = [key for key in product("abc", repeat=arity) if self.random.random() < 0.7]
        entries = FrozenDict({key: self.pick(values) for key in keys})
        default = None if kind != "bool" and self.random.random() < 0.1 else self.pick(values)
        self.tables[name] = StateTable(name, ("thing",) * arity, kind, default, entries)

    def add_derived(self, kind):
        name, parameter = f"derived-{kind}", Parameter("x", self.pick(["thing", "thing", "right"]))
        if kind == "thing":
            parameter = Parameter("x", "thing")
        body = self.expression(kind, {"x": parameter.type}, 2)
        if kind == "bool":
            again = ex.Read(name, (self.expression("thing", {"x": parameter.type}, 1),))
            body = ex.Or((body, ex.And((again, self.expression(kind, {"x": parameter.type}, 0)))))
        self.derived[name] = Derived(name, (parameter,), kind, body)

    def parameters(self, most):
        names = self.random.sample("xyz", self.random.randint(0, most))
        return tuple(Parameter(name, self.pick(["thing"] * 3 + list(TYPES))) for name in names)

    def read(self, name, scope, depth):
        arity = 1 if name in self.derived else len(self.tables[name].subscripts)
        depths = [self.pick([0, 0, depth]) for _ in range(arity)]
        return ex.Read(name, tuple(self.expression("thing", scope, d) for d in depths))

    def expression(self, kind, scope, depth):
        pick = self.pick

        def part(of=kind, inside=scope):
            of = "bool" if of == "number" and self.random.random() < 0.2 else of
            return self.expression(of, inside, depth - 1)

        def parts():
            return tuple(part() for _ in range(pick([2, 2, 3])))

        def read():
            names = [n for n, t in (self.tables | self.derived).items() if t.type == kind]
            return self.read(pick(names), scope, max(depth - 1, 0))

        def aggregate(*aggregators):
            parameters = self.parameters(1) or (Parameter("x", "thing"),)
            inside = scope | dict(parameters)
            where = pick([ex.TRUE, part("bool", inside)])
            return ex.Aggregate(pick(aggregators), parameters, part(kind, inside), where)

        def variable(wanted):
            names = [name for name, of in scope.items() if of in SUBTYPES[wanted]]
            return pick([*map(ex.Variable, names * 3), ex.Object(pick(TYPES[wanted]))])

        leaves = {
            "bool": [read, read, read, lambda: ex.Truth(pick([True, False]))],
            "number": [read, read, lambda: ex.Number(pick(NUMBERS))],
            "thing": [lambda: variable("thing")],
        }[kind]
        branches = {
            "bool": [
                lambda: ex.Not(part()),
                lambda: pick([ex.And, ex.Or])(parts()),
                lambda: aggregate("all", "any"),
                lambda: ex.IsA(pick([part("thing"), variable("object")]), pick(list(TYPES))),
                lambda: ex.Compare(pick(["==", "!="]), part(), part()),
                lambda: ex.Compare(pick(["==", "!="]), variable("object"), part("thing")),
                lambda: ex.Compare(pick(["==", "!="]), part("thing"), part("thing")),
                *[lambda: self.comparison(part("number"), part("number"))] * 4,
            ],
            "number": [
                lambda: ex.Arithmetic(pick(["+", "-", "*", "/", "min", "max"]), parts()),
                lambda: ex.Arithmetic(pick(["+", "-"]), parts()),
                lambda: ex.Arithmetic("abs", (part(),)),
                lambda: aggregate("sum", "sum", "sum", "min", "max"),
                lambda: aggregate("sum"),
            ],
            "thing": [read, read],
        }[kind]
        branches += [read, lambda: ex.Conditional(part("bool"), part(), part())]
        return pick(leaves if depth <= 0 else branches)()

    def comparison(self, left, right):
        return ex.Compare(self.pick(["==", "!=", "<", "<=", ">", ">="]), left, right)

    def action(self, name):
        parameters = self.parameters(2)
        scope, effects = dict(parameters), []
        for target in self.random.sample(self.targets, 3):
            quantified = self.pick([(), (), self.parameters(1)])
            inside, kind = scope | dict(quantified), self.tables[target].type
            operation = self.pick(["=", "+="]) if kind == "number" else "="
            value = self.expression(kind, inside, self.pick([0, 1, 2]))
            condition = self.pick([ex.TRUE, self.expression("bool", inside, 1)])
            entry = self.read(target, inside, 1)
            effects.append(Effect(entry, operation, value, condition, quantified))
        cost = ex.Arithmetic("+", (self.expression("number", scope, 2), ex.Number(100)))
        precondition = self.expression("bool", scope, self.pick([1, 2]))
        return ActionSchema(name, parameters, precondition, tuple(effects), cost)

    def problem(self):
        rule = Constraint("rule", self.expression("bool", {}, 2))
        return goap.Problem(
            name="random",
            types=FrozenDict({name: Type(name, tuple(items)) for name, items in TYPES.items()}),
            state=FrozenDict(self.tables),
            derived=FrozenDict(self.derived),
            actions=FrozenDict({name: self.action(name) for name in ("first", "second")}),
            constraints=FrozenDict({"rule": rule}),
            goal=self.expression("bool", {}, 3),
        )


def outcome(state, name, args):
    """The cost and the next state, or `None` if the step is not allowed."""
    action = state.problem.actions[name]
    pairs = list(zip(action.parameters, args, strict=True))
    bindings = {parameter.name: arg for parameter, arg in pairs}
    if any(arg not in state.problem.members[parameter.type] for parameter, arg in pairs):
        return None
    if not state.evaluate(action.precondition, bindings):
        return None
    return step_cost(state, action, bindings), successor(state, action, bindings)


def assert_same_values(original, copy):
    for (name, args), value in original.changes.items():
        if isinstance(value, str):
            assert [item for item in "abc" if copy.stored(name, (*args, item))] == [value]
        else:
            assert copy.stored(name, args) == value
    for (name, args), value in copy.changes.items():
        if original.problem.state[name].type == "thing":
            assert value == (original.stored(name, args[:-1]) == args[-1])
        else:
            assert value == original.stored(name, args)


def assert_same_walk(problem, exported, random):
    original, copy = State(problem), State(exported)
    conditions = [
        (problem.goal, exported.goal),
        (problem.constraints["rule"].condition, exported.constraints["always-1"].condition),
    ]
    for _ in range(4):
        for ours, theirs in conditions:
            try:
                expected = original.evaluate(ours, {})
            except UndefinedError:
                continue
            assert copy.evaluate(theirs, {}) == expected
        following = [(original, copy)]
        for name, action in problem.actions.items():
            for args in product("abcd", repeat=len(action.parameters)):
                try:
                    expected = outcome(original, name, args)
                except UndefinedError:
                    continue
                found = outcome(copy, name, args)
                assert (found and found[0]) == (expected and expected[0])
                if expected:
                    assert_same_values(expected[1], found[1])
                    following.append((expected[1], found[1]))
        original, copy = random.choice(following)


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32), changing_numbers=st.booleans())
def test_an_export_behaves_as_its_original(tmp_path_factory, seed, changing_numbers):
    random = Random(seed)
    problem = RandomProblem(random, changing_numbers).problem()
    file = tmp_path_factory.getbasetemp() / "random.pddl"
    file.write_text("".join(goap.to_pddl(problem)))
    assert_same_walk(problem, goap.load(file), random)
