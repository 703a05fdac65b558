"""The parts of PDDL and its dialects that are refused, each under its usual name."""

from __future__ import annotations

from goap.formats.pddl.syntax import Group, Node, Word
from goap.model.errors import InputError, unknown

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
)
_SECTIONS = {
    ":durative-action": "durative actions",
    ":process": "processes",
    ":event": "events",
    ":axiom": "PDDL 1.2 axioms",
    ":extends": "domain extensions",
    ":timeless": "timeless facts",
    ":length": "plan length hints",
    ":task": "hierarchical tasks",
    ":method": "hierarchical tasks",
    ":htn": "hierarchical tasks",
}
_TRAJECTORY = (
    "sometime",
    "within",
    "at-most-once",
    "sometime-after",
    "sometime-before",
    "always-within",
    "hold-during",
    "hold-after",
)
_OPERATORS = {
    **dict.fromkeys(_TRAJECTORY, "trajectory constraints other than 'always'"),
    "preference": "preferences",
    "is-violated": "preferences",
    "oneof": "non-deterministic outcomes",
    "unknown": "uncertain facts",
    "probabilistic": "probabilistic outcomes",
}


def unsupported(node: Node, feature: str, written: str) -> InputError:
    return node.error(f"{feature} ({written}) are not supported")


def check_requirement(flag: Word) -> None:
    if flag.text not in _REQUIREMENTS:
        raise flag.error(unknown("or unsupported requirement", flag.text, _REQUIREMENTS))


def refuse_section(section: Group) -> None:
    if section.head in _SECTIONS:
        raise unsupported(section, _SECTIONS[section.head], section.head)


def refuse_operator(group: Group) -> None:
    """Raise if a list that is not an atom of the domain belongs to an unsupported feature."""
    head, parts = group.head, group.rest
    if head in _OPERATORS:
        raise unsupported(group, _OPERATORS[head], head)
    if head in ("at", "over") and len(parts) == 2 and isinstance(parts[1], Group):
        time = parts[0].text if isinstance(parts[0], Word) else ""
        if time in ("start", "end", "all"):
            raise unsupported(group, "timed conditions and effects", f"{head} {time}")
        if time[:1].isdigit():
            raise unsupported(group, "timed initial literals", f"at {time}")
