"""What other planning languages have and domain files lack, and what to write in its place."""

from __future__ import annotations


def _table(*rows: tuple[str, str, str]) -> dict[str, str]:
    return {
        word: f"{feature} not supported; {advice}"
        for words, feature, advice in rows
        for word in words.split()
    }


_KEYS = _table(
    (
        "deadline deadlines due_date window windows time_window time_windows earliest latest "
        "release within timed_goals",
        "windows and deadlines in this form are",
        "give the whole plan a `deadline`, or give an action a `during` on what `timeline` sets",
    ),
    (
        "timeline timelines timed timed_literals event exogenous",
        "events in this form are",
        "list them under `timeline` at the top of the file, as in {at: 120, do: window}",
    ),
    (
        "process processes continuous rate rates",
        "processes and continuous effects are",
        "give an action a `duration`, with effects at its start and its end",
    ),
    (
        "during at_start at_end durative durative_actions",
        "conditions and effects with a time in this form are",
        "give the action `pre`, `during`, `at_start` and `effect` as keys of its own",
    ),
    (
        "objective metrics maximize maximise optimize optimise reward rewards utility",
        "objectives other than the least cost or makespan are",
        "give actions a `cost`, and wishes a worth under `soft_goals`",
    ),
    (
        "preference preferences prefer soft soft_constraints penalty priority weight",
        "preferences, priorities and soft constraints are",
        "give actions a `cost`, and wishes for the end a worth under `soft_goals`",
    ),
    (
        "belief beliefs observation observations sensing",
        "belief states are",
        "list entries under `unknown`, and give `sets` to the actions that find them out",
    ),
    (
        "probability probabilities probabilistic prob chance outcomes oneof one_of stochastic "
        "nondeterministic",
        "probabilities and uncertain outcomes are",
        "write the expected outcome; a run replans when a step turns out otherwise",
    ),
    (
        "set sets list lists array arrays queue stack dict map",
        "sets and lists as values are",
        "use a table, such as `in_bag[item]: bool`",
    ),
    (
        "sometime eventually until next at_most_once sometime_before sometime_after",
        "constraints on the order of states in this form are",
        "give a constraint `never`, `only`, `at_most_once` or `eventually`, and perhaps `after`",
    ),
    (
        "min max minimum maximum bounds lower upper",
        "bounds in a declaration are",
        "write them under `constraints`",
    ),
    ("else elif otherwise", "`else` branches are", "add an effect with the opposite `if`"),
    (
        "task tasks method methods subtasks",
        "hierarchical tasks are",
        "give a `goal`, and the actions that may reach it",
    ),
)

_FUNCTIONS = _table(
    (
        "sqrt pow exp log log2 log10 ln sin cos tan hypot",
        "roots, powers, logarithms and trigonometry are",
        "numbers are exact, so multiply, or put the values in a table",
    ),
    (
        "round floor ceil int trunc",
        "rounding functions are",
        "`x // 1` rounds down, and `-(-x // 1)` up",
    ),
    ("len count size", "counting functions are", "write sum(condition for x in type)"),
    ("mean avg average", "averages are", "divide one sum(...) by another"),
    ("mod div divmod", "division functions are", "write `%` or `//`"),
    (
        "forall exists",
        "quantifiers by these names are",
        "write all(... for x in type) or any(... for x in type)",
    ),
    ("imply implies", "implications are", "write `not a or b`"),
    ("random rand randint uniform choice", "random values are", "write the expected value"),
    ("now time today", "clocks are", "use `deadline` and `timeline`"),
    ("range", "loops over numbers are", "declare a type whose objects are those numbers"),
    ("always", "constraints within an expression are", "put the condition under `constraints`"),
)


def lacking_feature(key: str) -> str | None:
    """What to say of a key or a type that is not ours, if it asks for a feature that we lack."""
    return _KEYS.get("_".join(key.casefold().replace("-", " ").split()))


def lacking_function(name: str) -> str | None:
    return _FUNCTIONS.get(name.casefold()) or lacking_feature(name)
