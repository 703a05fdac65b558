"""Small random problems that use every feature of the model, written as a user would write them."""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from random import Random

from hypothesis import strategies as st

import goap
from goap.planning.validate.state import UndefinedError
from tests.support.brute_force import StateSpace, TooManyStatesError

OBJECTS = {"thing": ["a", "b", "s"], "special": ["s"], "spot": ["x", "y", "z"]}
FIXED = {
    "link": (("spot", "spot"), "bool"),
    "heavy": (("thing",), "bool"),
    "home": (("thing",), "spot"),
    "size": (("thing",), "int"),
    "dist": (("spot", "spot"), "number"),
}
CHANGING = {
    "p": ((), "bool"),
    "q": ((), "bool"),
    "on": (("thing",), "bool"),
    "seen": (("spot",), "bool"),
    "pos": ((), "spot"),
    "held": ((), "thing"),
    "at": (("thing",), "spot"),
    "n": ((), "int"),
    "k": ((), "int"),
    "stock": (("spot",), "int"),
    "level": ((), "number"),
}
DECIMALS = ["0.5", "1.5", "0.25", "2", "1"]


@dataclass
class Case:
    problem: goap.Problem = field(repr=False)
    space: StateSpace = field(repr=False)
    distances: dict = field(repr=False)
    source: str

    @property
    def optimum(self):
        return self.distances.get(0)


def cases(**features):
    """The seed is all that Hypothesis draws, since most tries are too large and are thrown away."""
    return st.integers(0, 2**32).map(lambda seed: random_case(seed, **features))


def aliasing_cases(**features):
    """In each, some step's effects conflict since two subscripts are one object."""
    seeds = st.integers(0, 2**32)
    return seeds.map(lambda seed: random_case(seed, [AliasWriter], **features))


def random_case(seed, writers=None, **features):
    random = Random(seed)
    while True:
        # A written conflict or a constant division by zero is refused on loading.
        with suppress(TooManyStatesError, TooEasyError, goap.InputError):
            return random.choice(writers or [Writer, Writer, ResourceWriter])(
                random, **features
            ).case()


class TooEasyError(Exception):
    pass


class Writer:
    actions = (2, 5)

    def __init__(self, random, *, callables=True, undefined=True, rounding=True):
        self.random = random
        self.callables = callables and random.random() < 0.15
        self.undefined = undefined and random.random() < 0.2
        self.rounding = rounding
        self.changing = {name: CHANGING[name] for name in self.changing_names()}
        self.tables = FIXED | self.changing
        self.readable = dict(self.tables)
        self.builder = goap.Builder("random")
        self.lines = []
        self.variables = 0

    def changing_names(self):
        return self.random.sample(list(CHANGING), self.random.randint(2, 4))

    def say(self, method, *args, **options):
        self.lines.append(f"{method}{args} {options}")
        getattr(self.builder, method)(*args, **options)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def case(self):
        self.say("type", "thing", ["a", "b"])
        self.say("type", "special", ["s"], extends="thing")
        self.say("type", "spot", OBJECTS["spot"])
        for name, (subscripts, kind) in self.tables.items():
            self.say("state", subscripted(name, subscripts), kind)
        self.say("init", self.initial_values())
        self.derived_values()
        for number in range(self.random.randint(*self.actions)):
            self.action(f"act{number}")
        self.constraints()
        space = StateSpace(self.builder.goal("true").build())
        if len(space.states) < 6 and self.chance(0.97):
            raise TooEasyError
        self.say("goal", self.goal(space))
        problem = self.builder.build()
        return Case(problem, space, space.distances(problem.goal), "\n".join(self.lines))

    def initial_values(self):
        values = {}
        for name, (subscripts, kind) in self.tables.items():
            has_default = bool(subscripts) and self.chance(0.5)
            if has_default:
                values[name] = self.value(kind)
            for args in product(*(OBJECTS[t] for t in subscripts)):
                if not self.chance(0.5 if has_default else 0.15 * self.undefined):
                    values[subscripted(name, args)] = self.value(kind)
        return values

    def value(self, kind):
        if kind == "bool":
            return self.chance(0.4)
        if kind == "int":
            return self.random.randint(0, 2)
        return Fraction(self.pick(*DECIMALS)) if kind == "number" else self.pick(*OBJECTS[kind])

    def derived_values(self):
        scope = {"u": "spot"}
        for name, kind in ("ok", "bool"), ("worth", "number"), ("after", "spot"):
            if self.chance(0.3):
                self.say("derived", name, self.expression(kind, scope, 2), params=scope)
                self.readable[name] = ("spot",), kind
        for name in "reach", "beyond":
            if self.chance(0.2):
                edge = self.condition({"u": "spot", "w": "spot"}, 1)
                step = self.pick(
                    f"any({name}[w] and link[w, u] for w in spot)",
                    f"any({name}[w] and {edge} for w in spot)",
                    f"all({name}[w] for w in spot if {edge})",
                )
                self.say("derived", name, f"{self.condition(scope, 0)} or {step}", params=scope)
                self.readable[name] = ("spot",), "bool"

    def action(self, name):
        scope = {f"o{i}": self.pick(*OBJECTS) for i in range(self.pick(0, 0, 1, 1, 2))}
        pre = [self.condition(scope, self.pick(0, 0, 1, 2)) for _ in range(self.pick(0, 1, 1, 2))]
        effects = [self.effect(scope) for _ in range(self.pick(1, 1, 2, 3))]
        cost = self.pick(1, 1, 0, 2, 7, Fraction(1, 10), Fraction(1, 3), 0.123456789012345, "", "")
        if cost == "":
            cost = self.expression("number", scope, 2)
            cost = self.pick(f"abs({cost})", f"max({cost}, 0.5)", f"1 + abs({cost})")
        if self.callables and self.chance(0.5):
            pre.append(lambda state: fingerprint(state) % 3 > 0)
        if self.callables and self.chance(0.5):
            cost = lambda state: fingerprint(state) % 4 / 7  # noqa: E731
        self.say("action", name, params=scope, pre=pre, effect=effects, cost=cost)

    def effect(self, scope, depth=2):
        if depth and self.chance(0.15):
            variable, kind = self.fresh(), self.pick(*OBJECTS)
            inner = self.effect(scope | {variable: kind}, depth - 1)
            return {"for": {variable: kind}, "do": inner}
        if depth and self.chance(0.25):
            return {"if": self.condition(scope, 1), "do": self.effect(scope, depth - 1)}
        name = self.pick(*self.changing)
        target, kind = self.read(name, scope, 1), self.tables[name][1]
        if kind == "bool" and self.chance(0.8):
            return f"{target} = {self.pick('true', 'true', 'false')}"
        if kind in ("int", "number") and self.chance(0.6):
            amount = self.expression(kind, scope, 1) if self.chance(0.3) else self.pick(1, 1, 2)
            return f"{target} {self.pick('+=', '+=', '-=')} {amount}"
        return f"{target} = {self.expression(kind, scope, self.pick(0, 0, 1, 2))}"

    def constraints(self):
        for name, (subscripts, kind) in self.changing.items():
            if kind in ("int", "number"):
                bounds = f"all(0 <= {name}[u] <= 2 for u in spot)"
                self.say("constraint", name, bounds if subscripts else f"-2 <= {name} <= 5")
        if self.chance(0.3):
            self.say("constraint", "rule", f"{self.condition({}, 2)} or {self.condition({}, 1)}")
        if self.callables and self.chance(0.3):
            self.say("constraint", "code", lambda state: fingerprint(state) % 7 > 0)

    def goal(self, space):
        """Mostly conditions that hold in some late state, so that plans are not trivial."""
        parts = [self.condition({}, self.pick(0, 1, 2)) for _ in range(self.pick(1, 2, 3))]
        if not space.states or self.chance(0.15):
            return parts
        target = self.random.choice(space.states[len(space.states) * 2 // 3 :])
        for i, part in enumerate(parts):
            with suppress(UndefinedError):
                if not target.evaluate(self.builder.goal(part).build().goal, {}):
                    parts[i] = f"not {part}"
        for (name, args), value in target.changes.items():
            if self.chance(0.85):
                is_number = self.tables[name][1] in ("int", "number")
                comparator = self.pick("==", ">=", "<=") if is_number else "=="
                parts.append(f"{subscripted(name, args)} {comparator} {value}")
        return parts

    def fresh(self):
        self.variables += 1
        return f"v{self.variables}"

    def read(self, name, scope, depth):
        args = [self.object(kind, scope, depth - 1) for kind in self.readable[name][0]]
        return subscripted(name, args)

    def any_read(self, kinds, scope, depth):
        names = [name for name, (_, kind) in self.readable.items() if kind in kinds]
        lively = [name for name in names if name not in FIXED]
        return self.read(self.pick(*names, *lively, *lively), scope, depth) if names else None

    def expression(self, kind, scope, depth):
        if kind == "bool":
            return self.condition(scope, depth)
        if kind in OBJECTS:
            return self.object(kind, scope, depth)
        return self.number(kind, scope, depth)

    def object(self, kind, scope, depth):
        if depth >= 0 and self.chance(0.3) and (read := self.any_read([kind], scope, depth)):
            return read
        if depth > 0 and self.chance(0.15):
            first, second = self.object(kind, scope, 0), self.object(kind, scope, 0)
            return f"({first} if {self.condition(scope, depth - 1)} else {second})"
        fitting = [v for v, its in scope.items() if set(OBJECTS[its]) <= set(OBJECTS[kind])]
        return self.pick(*fitting) if fitting and self.chance(0.8) else self.pick(*OBJECTS[kind])

    def loop(self, scope, depth):
        variable, kind = self.fresh(), self.pick("thing", "spot", "special")
        inner = scope | {variable: kind}
        where = f" if {self.condition(inner, depth - 1)}" if self.chance(0.4) else ""
        return inner, f"for {variable} in {kind}", where

    def condition(self, scope, depth):
        form = self.random.randrange(12 if depth > 0 else 6)
        if form < 3:
            return f"({self.pick('', '', 'not ')}{self.any_read(['bool'], scope, depth)})"
        if form == 3:
            kind = self.pick("spot", "spot", "thing")
            left = self.any_read([kind], scope, depth) or self.object(kind, scope, depth)
            return f"({left} {self.pick('==', '==', '!=')} {self.object(kind, scope, depth)})"
        if form < 6:
            left = self.any_read(["int", "number"], scope, depth)
            if self.chance(0.5):
                left = self.number("number", scope, depth)
            comparator = self.pick("==", "!=", "<", "<=", ">", ">=")
            return f"({left} {comparator} {self.number('number', scope, depth - 1)})"
        if form < 8:
            inner, loop, where = self.loop(scope, depth)
            return f"{self.pick('all', 'any')}({self.condition(inner, depth - 1)} {loop}{where})"
        if form == 8:
            return self.pick(
                f"({self.object('thing', scope, depth)} in special)",
                f"({self.object('spot', scope, depth)} not in [x, z])",
            )
        first, second, third = (self.condition(scope, depth - 1) for _ in range(3))
        return self.pick(
            f"({first} or {second})",
            f"({first} and {second})",
            f"(not ({first} and {second} or {third}))",
            f"({first} == {second})",
            f"({first} if {second} else {third})",
        )

    def number(self, kind, scope, depth):
        form = self.random.randrange(7 if depth > 0 else 2)
        if form == 0 or depth < 0:
            return self.pick(*DECIMALS) if kind == "number" else str(self.random.randint(0, 3))
        if form == 1:
            return self.any_read(["int", kind], scope, depth)
        if form == 2:
            inner, loop, where = self.loop(scope, depth)
            if self.chance(0.5):
                return f"sum({self.condition(inner, depth - 1)} {loop}{where})"
            aggregator = self.pick("sum", "sum", "min", "max")
            where = where if aggregator == "sum" or self.undefined else ""
            return f"{aggregator}({self.number(kind, inner, depth - 1)} {loop}{where})"
        left, right = self.number(kind, scope, depth - 1), self.number(kind, scope, depth - 1)
        divisor = right if self.undefined else f"(abs({right}) + {self.pick(1, 2)})"
        forms = [f"({left} {operator} {right})" for operator in "++--*"]
        forms += [f"min({left}, {right})", f"max({left}, {right})", f"abs({left})", f"(-{left})"]
        forms.append(f"({left} if {self.condition(scope, depth - 1)} else {right})")
        if self.rounding:
            forms += [f"({left} // {divisor})", f"({left} % {divisor})"]
        if kind == "number":
            forms.append(f"({left} / {divisor})")
        return self.pick(*forms)


class ResourceWriter(Writer):
    """Counters, fixed steps and linear conditions: where heuristics count repetitions."""

    actions = (3, 7)

    def changing_names(self):
        return ["n", self.pick("k", "level"), self.pick("p", "on", "pos")]

    def effect(self, scope, depth=2):
        if self.chance(0.35):
            return super().effect(scope, depth)
        counter = self.pick(*list(self.changing)[:2])
        amount = self.pick("0.5", "1.5", 1) if counter == "level" else self.pick(1, 1, 2, 3)
        effect = f"{counter} {self.pick('+=', '+=', '+=', '-=', '=')} {amount}"
        return {"if": self.condition(scope, 0), "do": effect} if self.chance(0.2) else effect

    def condition(self, scope, depth):
        if self.chance(0.4):
            return super().condition(scope, depth)
        terms = list(self.changing)[:2]
        if "on" in self.changing:
            terms.append("sum(on[u] for u in thing)")
        chosen = self.random.sample(terms, self.pick(1, 2))
        total = " + ".join(f"{self.pick(1, 1, 2, -1)} * {term}" for term in chosen)
        return f"({total} {self.pick('>=', '>=', '>', '<=', '==')} {self.random.randint(0, 5)})"


class AliasWriter(Writer):
    """Several effects of an action on one table."""

    actions = (1, 3)

    def changing_names(self):
        return [self.pick("stock", "stock", "at"), self.pick("p", "pos", "held")]

    def case(self):
        case = super().case()
        if case.space.has_undefined or not case.space.has_aliased:
            raise TooEasyError
        return case

    def action(self, name):
        table = next(iter(self.changing))
        (subscript,), kind = self.tables[table]
        scope = {"o0": subscript, "o1": subscript}
        effects = [self.effect(scope, 0)] if self.chance(0.5) else []
        for variable in scope:
            index = variable if self.chance(0.7) else self.object(subscript, scope, 0)
            operation = self.pick("=", "+=", "-=") if kind == "int" else "="
            effect = f"{table}[{index}] {operation} {self.expression(kind, scope, 0)}"
            if self.chance(0.3):
                inner = scope | {"v": "special"}
                effect = {"for": {"v": "special"}, "if": self.condition(inner, 0), "do": effect}
            effects.append(effect)
        pre = [self.condition(scope, 0)] if self.chance(0.3) else []
        self.say("action", name, params=scope, pre=pre, effect=effects, cost=self.pick(1, 2))


def subscripted(name, args):
    return f"{name}[{', '.join(args)}]" if args else name


def fingerprint(state):
    """Depends on the whole state, and not on the hash seed."""
    return sum(n * sum(str(value).encode()) for n, value in enumerate(state.values(), 1))
