"""The parts of PDDL and its dialects that are refused, each under its usual name."""

from __future__ import annotations

from collections.abc import Iterable

from goap.core.errors import InputError, closest
from goap.planning.formats.pddl.syntax import Group, SExpression, Word

# A flag promises nothing by itself, and files often list more than they use. So the flags of
# unsupported features pass, and the features are refused where they appear.
_REQUIREMENTS = (
    ":strips",
    ":typing",
    ":equality",
    ":negative-preconditions",
    ":disjunctive-preconditions",
    ":existential-preconditions",
    ":universal-preconditions",
    ":quantified-preconditions",
    ":conditional-effects",
    ":adl",
    ":derived-predicates",
    ":action-costs",
    ":fluents",
    ":numeric-fluents",
    ":constraints",
    ":object-fluents",
    ":durative-actions",
    ":duration-inequalities",
    ":continuous-effects",
    ":timed-initial-literals",
    ":preferences",
    ":time",
    ":domain-axioms",
    ":timed-initial-fluents",
    ":goal-utilities",
)
_SLIP = 0.85
"""How alike two keywords must be for one to be taken as a misspelling of the other."""
_MULTI_AGENT = "multi-agent problems"
_HIERARCHY = "hierarchical tasks of HDDL"
_SENSING = "sensing actions and partial observability"
_PROBABILITY = "probabilistic outcomes"
_REWARDS = "rewards of probabilistic planning"
_TRAJECTORIES = "trajectory constraints with clock times"
# These flags announce another language, in which the rest of the file may mean something else.
_DIALECTS = {
    **dict.fromkeys((":multi-agent", ":factored-privacy", ":unfactored-privacy"), _MULTI_AGENT),
    **dict.fromkeys((":hierarchy", ":htn", ":method-preconditions"), _HIERARCHY),
    **dict.fromkeys((":htn-method-prec", ":action-expansions", ":dag-expansions"), _HIERARCHY),
    **dict.fromkeys((":probabilistic-effects", ":probabilistic", ":mdp"), _PROBABILITY),
    **dict.fromkeys((":non-deterministic", ":nondeterministic"), "non-deterministic outcomes"),
    **dict.fromkeys((":contingent", ":sensing", ":partial-observability"), _SENSING),
    **dict.fromkeys((":conformant", ":open-world", ":true-negation"), "uncertain facts"),
    **dict.fromkeys((":modules", ":semantic-attachments"), "external modules"),
    **dict.fromkeys((":processes", ":events"), "processes and events"),
    ":rewards": _REWARDS,
    ":safety-constraints": "PDDL 1.2 safety constraints",
    ":expression-evaluation": "PDDL 1.2 expressions",
}
_KEYWORDS = {
    **dict.fromkeys((":duration", ":condition"), "durations outside a :durative-action"),
    **dict.fromkeys((":task", ":tasks", ":method", ":htn", ":expansion"), _HIERARCHY),
    **dict.fromkeys((":subtasks", ":ordered-subtasks", ":ordered-tasks"), _HIERARCHY),
    **dict.fromkeys((":agent", ":agents", ":private", ":shared-data"), _MULTI_AGENT),
    **dict.fromkeys((":observe", ":observation", ":observations", ":sensor"), _SENSING),
    **dict.fromkeys((":goal-reward", ":horizon", ":discount"), _REWARDS),
    **dict.fromkeys((":utility", ":bound"), "goal utilities and cost bounds"),
    **dict.fromkeys((":modules", ":stream"), "external modules"),
    ":process": "processes",
    ":event": "events",
    ":control": "control parameters",
    ":preferences": "preferences",
    ":axiom": "PDDL 1.2 axioms",
    ":vars": "PDDL 1.2 local variables",
    ":safety": "PDDL 1.2 safety constraints",
    ":situation": "PDDL 1.2 addenda and situations",
    ":domain-variables": "PDDL 1.2 domain variables",
    ":extends": "domain extensions",
    ":timeless": "timeless facts",
    ":length": "plan length hints",
}
_TRAJECTORY = "within", "always-within", "hold-during", "hold-after"
_OPERATORS = {
    **dict.fromkeys(_TRAJECTORY, _TRAJECTORIES),
    "preference": "preferences outside the goal's `and` and `forall`",
    "is-violated": "counts of broken preferences outside the :metric",
    "oneof": "non-deterministic outcomes",
    "unknown": "uncertain facts",
    "probabilistic": _PROBABILITY,
}
_TEMPORAL_LOGIC = ("next", "until", "eventually", "release", "weak-until", "once", "since")
_MATHEMATICS = (
    *("^", "%", "pow", "sqrt", "exp", "log", "ln", "sin", "cos", "tan"),
    *("abs", "min", "max", "mod", "floor", "ceil", "round", "sum"),
)
_RESERVED = {
    "#t": "continuous effects",
    "?duration": "durations outside the effects of a :durative-action",
    "total-time": "times outside the :metric",
    "reward": _REWARDS,
    "undefined": "effects that take a function's value away",
}


def unsupported(node: SExpression, feature: str, written: str) -> InputError:
    return node.error(f"{feature} ({written}) are not supported")


def check_requirement(flag: Word) -> None:
    if flag.text in _REQUIREMENTS:
        return
    if flag.text in _DIALECTS:
        feature = _DIALECTS[flag.text]
        raise flag.error(f"unsupported requirement {flag}: {feature} are not supported")
    # Only a slip of the finger gets a suggestion, since many a dialect's flag is like another.
    match = closest(flag.text, _REQUIREMENTS, _SLIP)
    hint = f"; did you mean {match!r}?" if match else ""
    raise flag.error(f"unknown or unsupported requirement {flag}{hint}")


def refuse_keyword(node: SExpression, key: str, supported: Iterable[str]) -> None:
    """Raise if a section or a part of an action is an unsupported one, even if it is misspelt."""
    meant = key if key in _KEYWORDS else closest(key, [*supported, *_KEYWORDS], _SLIP)
    if meant in _KEYWORDS:
        raise unsupported(node, _KEYWORDS[meant], key)


def refuse_private(declarations: Group) -> None:
    for node in declarations.rest:
        if isinstance(node, Group) and node.head == ":private":
            raise unsupported(node, _MULTI_AGENT, node.head)


def refuse_function(name: Word, has_operands: bool) -> None:
    """Raise if a function that the domain does not declare belongs to an unsupported feature."""
    if name.text in _RESERVED:
        raise unsupported(name, _RESERVED[name.text], name.text)
    if name.text in _MATHEMATICS and has_operands:
        raise unsupported(name, "mathematical functions other than + - * /", name.text)


def refuse_operator(group: Group) -> None:
    """Raise if a list that is not an atom of the domain belongs to an unsupported feature."""
    head, parts = group.head, group.rest
    if head in _OPERATORS:
        raise unsupported(group, _OPERATORS[head], head)
    if head in _TEMPORAL_LOGIC and any(isinstance(part, Group) for part in parts):
        raise unsupported(group, "formulas of temporal logic", head)
    if head in ("at", "over") and len(parts) == 2 and isinstance(parts[1], Group):
        time = parts[0].text if isinstance(parts[0], Word) else ""
        if time in ("start", "end", "all"):
            raise unsupported(group, "timed conditions and effects in this place", f"{head} {time}")
        if time.lstrip(".")[:1].isdigit():
            raise unsupported(group, "timed literals outside :init", f"at {time}")
