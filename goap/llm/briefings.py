"""Describes a domain to a model, at a length that does not grow with the domain."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from goap.core.errors import shorten
from goap.core.rendering import render_name, subscripted
from goap.llm.menus import subscripts_of
from goap.planning.model.problem import ANY_OBJECT, Problem
from goap.planning.model.rendering import render

_MOST_OBJECTS, _MOST_LINES = 30, 60


def describe_problem(problem: Problem, named: Collection[str]) -> str:
    """What is `named` is listed first, and so is never among what is left out."""

    def line(name: str, text: str, description: str = "") -> str:
        also = ", ".join(problem.words.get(name, ()))
        notes = " ".join(filter(None, [also and f"({also})", shorten(description, 160)]))
        return f"{text}  # {notes}" if notes else text

    def listed(title: str, lines: dict[str, str]) -> list[str]:
        return [f"{title}:", *some(lines, named, _MOST_LINES)] if lines else []

    def objects(names: Iterable[str]) -> str:
        shown = {
            n: render_name(n) + "".join(f" ({w})" for w in problem.words.get(n, ())) for n in names
        }
        return ", ".join(some(shown, named, _MOST_OBJECTS))

    types = {
        name: line(name, f"{render_name(name)}: {objects(kind.objects)}")
        for name, kind in problem.types.items()
        if kind.objects and (name != ANY_OBJECT or len(problem.types) == 1)
    }
    state = {}
    for name, table in [*problem.state.items(), *problem.derived.items()]:
        entry = subscripted(name, subscripts_of(problem, name))
        state[name] = line(name, f"{entry}: {table.type}", table.description)  # type: ignore[attr-defined]
    actions = {}
    for name, action in problem.actions.items():
        takes = "".join(f" {parameter.name}:{parameter.type}" for parameter in action.parameters)
        effects = (f"{render(e.target)} {e.operation} {render(e.value)}" for e in action.effects)
        sets = shorten("; ".join(effects), 160)
        actions[name] = line(name, f"({name}{takes}) sets {sets}", action.description)
    rules = {n: f"{n}: {shorten(render(c.condition), 160)}" for n, c in problem.constraints.items()}
    rules |= {n: f"{n}: {shorten(rule.words(), 160)}" for n, rule in problem.trajectory.items()}
    parts = [f"Domain {problem.name}. {shorten(problem.description, 600)}".strip()]
    parts += [*listed("Types", types), *listed("State", state), *listed("Actions", actions)]
    return "\n".join([*parts, *listed("Rules, which nothing can lift", rules)])


def some(lines: dict[str, str], first: Collection[str], most: int) -> list[str]:
    kept = list(lines)
    if len(kept) > most:
        kept.sort(key=lambda name: name not in first)
        kept = kept[: max(most, sum(name in first for name in kept))]
    more = [f"and {len(lines) - len(kept)} more"] if len(kept) < len(lines) else []
    return [*(lines[name] for name in kept), *more]
