"""Requests about a domain's problem."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import format_number
from goap.llm import menus
from goap.llm.briefings import describe_problem
from goap.llm.clauses import RequestClause
from goap.llm.domain_times import SYNTAX, TimeGrammar
from goap.llm.english import FILLERS, cues_of, stem, stems_of
from goap.llm.grammar import MISPLACED_NOW, Example, RequestGrammar, Statement, merged_words
from goap.llm.mentions import Lexicon, Mention, blanked, terms_of
from goap.llm.samples import may_differ
from goap.planning.compilations.variants import ANY
from goap.planning.formats.requests import Wish, read_wish, takes_times
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ANY_OBJECT, BOOL, Problem, Timing
from goap.planning.model.wording import Wording, spoken
from goap.planning.validate.state import State, UndefinedError

_SYNTAX = """A statement is one of:
CONDITION: it must hold at the end of the plan.
always: CONDITION: it must hold in every state of the plan.
never: (ACTION OBJECT ...): the plan may not take this step; * stands for any object.
A CONDITION is written as in Python, with and, or, not, ==, !=, <, <=, >, >=, +, -, *, /, and \
all(), any() or sum() of `... for x in TYPE if ...`. State takes subscripts, as name[a, b]. Put a \
name in single quotes if it has other characters than letters, digits and _."""
_FILLER_STEMS = frozenset(map(stem, FILLERS))
_BOUNDS = {">=", "<=", "==", ">", "<"}
_ABOUT_TIME = "deadline", "objective"
_BARE_HOUR = re.compile(r"\b(?:by|before)\W*(?:o.clock\W*)?$", re.IGNORECASE)
_ASKING = ("I want it so that {}", "please make sure {}", "{}")


class DomainGrammar(RequestGrammar):
    """The statements about a domain's problem: goals, constraints and forbidden steps."""

    def __init__(self, problem: Problem, words: Mapping[str, Any], now: datetime | None) -> None:
        self._vocabulary = [*problem.state, *problem.derived, *problem.actions]
        names = {*problem.members[ANY_OBJECT], *problem.types, *self._vocabulary}
        self.words = merged_words(words, problem.words, names)
        if now is not None:
            raise InputError(MISPLACED_NOW)
        problem = replace(problem, words=FrozenDict(self.words))
        self._problem, self._wording = problem, Wording(problem)
        self.lexicon = Lexicon(problem.types[ANY_OBJECT].objects, problem.words)
        self._written = {
            name: {effect.target.name for effect in action.all_effects}
            for name, action in problem.actions.items()
        }
        changing = set().union(*self._written.values())
        self._times = TimeGrammar(problem.timing or Timing()) if takes_times(problem) else None
        self._goals = [name for name in problem.state if name in changing] + list(problem.derived)

    def times_in(self, text: str) -> Iterable[Mention]:
        return self._times.times_in(text) if self._times else ()

    def question_about(self, clause: RequestClause) -> str | None:
        timing = self._problem.timing
        if timing and timing.clock.start and _BARE_HOUR.search(clause.rest) and not clause.times:
            return f"which time does {clause.text!r} mean? Write it like 06:00 or 6 pm."
        return None

    def read(self, text: str) -> Statement:
        wish = read_wish(self._problem, text)
        if self._times and wish.kind in _ABOUT_TIME:
            return self._times.statement(wish)
        if wish.step:
            objects = [arg for arg in wish.step.args if arg != ANY]
            parameters = self._problem.actions[wish.step.action].parameters
            args = [
                f"any {self._wording.term(p.type)}" if arg == ANY else self._wording.name(arg)
                for p, arg in zip(parameters, wish.step.args, strict=True)
            ]
            words = f"never {self._wording.term(wish.step.action)} {', '.join(args)}".rstrip()
            return Statement(str(wish), words, words, frozenset(objects), wish)
        words, terms = self._wording.condition(wish.condition), _terms(wish.condition)
        if wish.kind == "always":
            readback = f"at all times, {words}"
            return Statement(str(wish), f"{words}, the whole time", readback, terms, wish)
        return Statement(str(wish), words, f"at the end, {words}", terms, wish)

    def candidates(self, clause: RequestClause) -> Iterator[str]:
        if self._times and (statement := self._times.said_by(clause)):
            yield statement
            return
        problem, said = self._problem, stems_of(clause.rest)
        cues = cues_of(clause.rest, bool(clause.terms("number")))[0]
        names = self._named([*problem.state, *problem.derived], said - _FILLER_STEMS)
        actions = self._named(problem.actions, said - _FILLER_STEMS)
        written = set().union(*(self._written[action] for action in actions))
        earlier = clause.earlier if said & {"it", "them", "its"} else []
        objects = terms_of([*clause.own, *earlier], "object")
        named = menus.Named(objects, clause.terms("number"), names, "or" in cues)
        for action in (actions or problem.actions) if "not" in cues else ():
            yield from menus.barred_steps(problem, action, named)
        for name in sorted(self._goals, key=lambda name: (name not in names, name not in written)):
            for condition in menus.conditions(problem, name, named):
                yield from (condition, f"always: {condition}")

    def examples(self) -> list[Example]:
        return self._examples

    @cached_property
    def _examples(self) -> list[Example]:
        """Of objects from the end of each type, which requests are the least likely to name."""
        problem, texts = self._problem, []
        by_size = sorted(self._goals, key=lambda name: -len(menus.subscripts_of(problem, name)))
        for number, name in enumerate(by_size[:4]):
            types = [*menus.subscripts_of(problem, name), problem.value_type(name)]
            last = [
                o for t in types if t in problem.types for o in problem.types[t].objects[:-3:-1]
            ]
            named = menus.Named(list(dict.fromkeys(last)), ["3"], (), False)
            options = list(islice(menus.conditions(problem, name, named), 2))
            texts += options[number % 2 :][:1]
        texts += [f"always: {text}" for text in texts[-1:]]
        for name in sorted(by_size[:4], key=lambda name: problem.value_type(name) == BOOL):
            everything = menus.conditions(problem, name, menus.Named((), ["3"], (), False))
            if len(menus.subscripts_of(problem, name)) == 1 and (text := next(everything, "")):
                texts.append(text)
                break
        texts += [f"never: ({action})" for action in islice(problem.actions, 1)]
        examples = []
        for number, text in enumerate(texts):
            with suppress(InputError):
                statement = self.read(text)
                request = _ASKING[number % 3].format(statement.words)
                # People seldom name the type, or a model would learn only to copy.
                request = re.sub(r"\bevery \w+", "everything", request)
                if statement.meaning.step:
                    request = statement.words.replace("never", "do not", 1)
                examples.append(Example(request, statement))
        return examples

    def briefing(self, clause: RequestClause) -> str:
        names = self._named(self._vocabulary, stems_of(clause.english))
        syntax = _SYNTAX.replace("\nA CONDITION", f"{SYNTAX}\nA CONDITION", bool(self._times))
        return f"{describe_problem(self._problem, clause.named_so_far | set(names))}\n\n{syntax}"

    def implied(self, clause: RequestClause) -> set[str]:
        """To `upgrade` is ground for what its effects set, and `empty` is for 0."""
        problem = self._problem
        actions = self._named(problem.actions, stems_of(clause.rest) - _FILLER_STEMS)
        values = (e.value for name in actions for e in problem.actions[name].effects)
        set_to = {value.name for value in values if isinstance(value, ex.Object)}
        alone = {kind.objects[0] for kind in problem.types.values() if len(kind.objects) == 1}
        return set_to | alone | (set() if clause.terms("number") else {"0", "1"})

    def is_borne_out(
        self, clause: RequestClause, statement: Statement, wholly: bool = False
    ) -> bool:
        wish: Wish = statement.meaning
        if self._times and wish.kind in _ABOUT_TIME:
            return self._times.said_by(clause) == statement.text
        ours = self.mentions_in(statement.words)
        has_number = any(it.kind == "number" and it.is_certain for it in clause.mentions)
        cues, words = cues_of(clause.rest, has_number)
        our_cues, our_words = cues_of(blanked(statement.words, ours), has_number)
        if has_number and not cues & _BOUNDS and stems_of(clause.rest) & {"keep", "hav", "get"}:
            cues.add(">=")
        if wish.step:
            cues, our_cues = cues - {"always", "no"}, our_cues - {"always", "no"}
        if cues != our_cues or "qualified" in cues or not self._are_in_order(clause.mentions, ours):
            return False
        if not statement.terms <= {term for mention in clause.own for term in mention.terms}:
            return False
        reads = {part.name for part in ex.walk(wish.condition) if isinstance(part, ex.Read)}
        used = {wish.step.action} if wish.step else reads
        unnamed = used - set(self._named(used, stems_of(clause.rest)))
        if not all(self._is_told_by_its_value(name, statement) for name in unnamed):
            return False
        causes = [action for action, written in self._written.items() if written & reads]
        stray = words - our_words - self._stems([*used, *self._problem.types])
        stray -= self._stems(causes) if unnamed else set()
        is_lenient = not unnamed and not wholly and "not" not in cues
        return len(stray) <= is_lenient and not stray & self._stems(self._vocabulary)

    def are_alike(self, some: list[Statement], others: list[Statement]) -> bool:
        def of(statements: list[Statement], kind: str) -> ex.Expression:
            return ex.conjunction(_conditions(statements, kind))

        rest = [
            {it.text for it in side if it.meaning.condition == ex.TRUE} for side in (some, others)
        ]
        return rest[0] == rest[1] and not any(
            may_differ(self._problem, of(some, kind), of(others, kind))
            for kind in ("end", "always")
        )

    def is_empty(self, statement: Statement) -> bool:
        wish: Wish = statement.meaning
        is_a_condition = wish.kind in ("end", "always")
        return is_a_condition and not may_differ(self._problem, wish.condition, ex.TRUE)

    def closing(self, statements: list[Statement]) -> list[str] | None:
        goals = _conditions(statements, "end")
        if not goals:
            kept = f"the goal stays: {self._wording.condition(self._problem.goal)}"
            return [kept] if ex.conjuncts(self._problem.goal) else None
        with suppress(UndefinedError):
            if State(self._problem).evaluate(ex.conjunction(goals), {}):
                return ["that goal holds already"]
        return []

    def _phrases(self, name: str) -> list[set[str]]:
        return [stems_of(phrase) for phrase in (spoken(name), *self._problem.words.get(name, ()))]

    def _stems(self, names: Iterable[str]) -> set[str]:
        return {word for name in names for phrase in self._phrases(name) for word in phrase}

    def _named(self, names: Iterable[str], said: set[str]) -> list[str]:
        def is_said(phrase: set[str]) -> bool:
            return bool(phrase) and (phrase - _FILLER_STEMS or phrase) <= said

        return [name for name in names if any(map(is_said, self._phrases(name)))]

    def _is_told_by_its_value(self, name: str, statement: Statement) -> bool:
        """`onto v2` names no state, but only one can be a version."""
        members, type_of = self._problem.members, self._problem.value_type
        types = {kind for kind, objects in members.items() if statement.terms & objects}
        return [goal for goal in self._goals if type_of(goal) in types] == [name]

    def _are_in_order(self, theirs: list[Mention], ours: list[Mention]) -> bool:
        """Objects of one type could be swapped, so they must come in the same order."""

        def order(mentions: list[Mention], members: frozenset[str]) -> list[str]:
            named = (mention.terms[0] for mention in mentions if mention.kind == "object")
            return list(dict.fromkeys(name for name in named if name in members))

        members = self._problem.members
        groups = [
            objects for name, objects in members.items() if name != ANY_OBJECT or len(members) == 1
        ]
        orders = [(order(theirs, group), order(ours, group)) for group in groups]
        return all([name for name in said if name in read] == read for said, read in orders)


def _conditions(statements: list[Statement], kind: str) -> list[ex.Expression]:
    return [s.meaning.condition for s in statements if s.meaning.kind == kind]


def _terms(condition: ex.Expression) -> frozenset[str]:
    terms, pending = set(), [condition]
    while pending:
        match part := pending.pop():
            case ex.Object(name):
                terms.add(name)
            case ex.Number(value):
                terms.add(format_number(value))
            case ex.Arithmetic("-", (ex.Number(0), ex.Number(value))):
                terms.add(format_number(-value))
            case ex.Aggregate("sum", _, ex.Number(1), where):
                pending.append(where)
            case _:
                pending += ex.children(part)
    return frozenset(terms)
