"""The keys that a domain file may have.

Fields stay nodes, so that later errors keep their places. Each names its shape in the JSON Schema.
These are no pydantic models, since importing it adds over half to the time of a small solve.
"""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple, Self

from goap.core.errors import InputError, closest, unknown
from goap.io.documents.nodes import Node, Pairs, Scalar, describe, expected
from goap.planning.formats.domain.unsupported import lacking_feature

FORMAT_VERSION = 1

_OTHER_WORDS = {
    "parameters": "params",
    "args": "params",
    "precondition": "pre",
    "preconditions": "pre",
    "requires": "pre",
    "post": "effect",
    "eff": "effect",
    "desc": "description",
    "variables": "state",
    "fluents": "state",
    "predicates": "state",
    "invariants": "constraints",
    "when": "if",
    "then": "do",
    "forall": "for",
    "condition": "always",
    "initial": "init",
    "initial_state": "init",
    "start": "init",
    "sometime": "eventually",
    **dict.fromkeys(["metric", "minimize", "minimise", "objectives"], "objective"),
    **dict.fromkeys(["events", "timed_effects", "timed_initial_literals"], "timeline"),
    **dict.fromkeys(["over_all", "overall", "invariant", "while"], "during"),
    **dict.fromkeys(["start_effect", "start_effects"], "at_start"),
    **dict.fromkeys(["at_end", "end_effect", "end_effects"], "effect"),
    **dict.fromkeys(["horizon", "due"], "deadline"),
    "time": "at",
    **dict.fromkeys(["unknowns", "uncertain"], "unknown"),
    **dict.fromkeys(["observe", "observes", "sense", "senses", "learns"], "sets"),
}


class Key(NamedTuple):
    """The declaration of one key of a section."""

    shape: str
    description: str
    is_required: bool
    attribute: str | None
    """The key as it is written, until the section swaps that for its own name for it."""
    kind: type[Node] = Node


def _key(shape: str, description: str, *, required: bool = False, alias: str | None = None) -> Any:
    return Key(shape, description, required, alias)


class Section:
    """A mapping with fixed keys. A subclass declares each key as an attribute."""

    keys: ClassVar[dict[str, Key]] = {}
    is_of_a_domain: ClassVar[bool] = False
    """Whether it describes the world, so that a strange key may ask for a feature that we lack."""
    given: frozenset[str] = frozenset()
    """The keys that were written, even if with no value."""

    def __init_subclass__(cls) -> None:
        cls.keys = dict(cls.keys)
        for name, key in list(vars(cls).items()):
            if isinstance(key, Key):
                kinds = {"Scalar": Scalar, "Pairs": Pairs, "Node": Node}
                kind = kinds[cls.__annotations__[name].removesuffix(" | None")]
                cls.keys[key.attribute or name] = key._replace(attribute=name, kind=kind)
                setattr(cls, name, None)

    @classmethod
    def of(cls, fields: dict[str, Node | None]) -> Self:
        section = cls()
        vars(section).update({str(cls.keys[key].attribute): node for key, node in fields.items()})
        section.given = frozenset(fields)
        return section

    @classmethod
    def read(cls, node: Node, what: str) -> Self:
        """Check a mapping's keys. `what` names the mapping in messages."""
        if not isinstance(node, Pairs):
            raise expected(f"a mapping for {what}, with keys among {', '.join(cls.keys)}", node)
        fields = {
            key: None if isinstance(value, Scalar) and value.value is None else value
            for key, (_, value) in node.by_key.items()
        }
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        for name, (written, _) in node.by_key.items():
            if name not in cls.keys:
                raise InputError(cls._unknown_key(name, what), written.place)
        for name, key in cls.keys.items():
            if name not in fields and key.is_required:
                raise InputError(f"{what} needs the key {name!r}", node.place)
            if not isinstance(fields.get(name), key.kind) and (key.is_required or fields.get(name)):
                wanted = {Pairs: "a mapping", Scalar: "one value", Node: "given"}[key.kind]
                value = node.by_key[name][1]
                raise InputError(f"{name!r} must be {wanted}, not {describe(value)}", value.place)
        return cls.of(fields)

    @classmethod
    def _unknown_key(cls, key: str, what: str) -> str:
        if cls.is_of_a_domain and (feature := lacking_feature(key)):
            return f"{key!r} in {what}: {feature}"
        known, meant = [name for name in cls.keys if name != "$schema"], _OTHER_WORDS.get(key)
        if meant in known or (meant := closest(key, known)):
            return f"unknown key {key!r} in {what}; did you mean {meant!r}?"
        subject, semicolon, choices = unknown("key", key, known).partition("; expected")
        return f"{subject} in {what}{semicolon}{choices}"


class Described(Section):
    """A section that may have a description."""

    description: Scalar | None = _key("text", "What this is for, in words.")

    @property
    def prose(self) -> str:
        return self.description.text.strip() if self.description else ""


class DomainSection(Described):
    """A section that describes the world, and may have a description."""

    is_of_a_domain = True


class Document(DomainSection):
    """A planning domain, a problem for one, or both."""

    json_schema: Scalar | None = _key("text", "The schema, for editors.", alias="$schema")
    version: Scalar | None = _key("version", "The version of the file format.")
    name: Scalar | None = _key("text", "The problem's name. By default, the file's.")
    include: Node | None = _key("names", "Files to read first, relative to this one.")
    types: Node | None = _key("types", "Each type with its objects, or a list of type names.")
    objects: Pairs | None = _key("objects", "More objects for each type.")
    state: Pairs | None = _key(
        "states", "Each name, like `road[place, place]`, and its type. Inferred if left out."
    )
    derived: Pairs | None = _key(
        "definitions", "Values computed from the state, like `busy[t in truck]: load[t] > 0`."
    )
    actions: Pairs | None = _key("actions", "The actions, by name.")
    constraints: Pairs | None = _key("constraints", "Named conditions that hold in every state.")
    resources: Pairs | None = _key("amounts", "What actions hold while they run, and how many.")
    init: Pairs | None = _key(
        "tables", "The initial state. A bare name sets every entry; a subscripted one overrides it."
    )
    unknown: Node | None = _key("names", "Entries, or whole names, that have no value yet.")
    goal: Node | None = _key("conditions", "What must hold at the end.")
    soft_goals: Pairs | None = _key("soft_goals", "Named wishes for the end, each with its worth.")
    objective: Scalar | None = _key(
        "text", "`cost`, `makespan`, a weighted sum, or ranks by `then`."
    )
    deadline: Scalar | None = _key("text", "The time by which the plan is over.")
    timeline: Node | None = _key("timeline", "What the world does at known times.")
    start: Scalar | None = _key("text", "The date and time of time 0. Durations are then minutes.")
    timezone: Scalar | None = _key("text", "That of `start`, such as Europe/Berlin.")
    properties: Pairs | None = _key("properties", "Named claims, which `goap test` checks.")
    scenarios: Pairs | None = _key("scenarios", "Named cases with their expected outcomes.")
    ranges: Pairs | None = _key("ranges", "How the initial state may vary in tests.")
    words: Pairs | None = _key("synonyms", "What else people call each name, for requests.")


class TypeSection(DomainSection):
    """A type, in full."""

    extends: Node | None = _key("names", "The type or types that hold all of this one's objects.")
    objects: Node | None = _key("members", "The objects: a list, or a column of a CSV file.")


class StateSection(DomainSection):
    """A name in the state, in full."""

    type: Node = _key("value_type", "`bool`, `int`, `number` or a type.", required=True)


class DerivedSection(DomainSection):
    """A derived value, in full."""

    params: Pairs | None = _key("parameters", "Each subscript's name and type.")
    value: Node = _key("conditions", "An expression, or conditions that all hold.", required=True)


class ActionSection(DomainSection):
    """A step that a plan may take, once for each choice of objects for its parameters."""

    params: Pairs | None = _key("parameters", "Each parameter's name and type.")
    pre: Node | None = _key("conditions", "What must hold before the action.")
    effect: Node | None = _key("effects", "What changes. All effects read the state before.")
    cost: Node | None = _key("expression", "A number or expression, never negative. By default 1.")
    approval: Node | None = _key("conditions", "When a run must ask a person first: `true`, or if.")
    duration: Node | None = _key("expression", "How long it runs. Plans then get times.")
    during: Node | None = _key("conditions", "What must hold from its start to its end.")
    at_start: Node | None = _key("effects", "What changes as it starts. `effect` then comes last.")
    resources: Node | None = _key("holdings", "The resources or objects that it holds meanwhile.")
    model: Node | None = _key("model", "Has a language model do this step in a run.")
    ask: Node | None = _key("question", "Has a person give this step's output in a run.")
    sets: Node | None = _key("targets", "Fields of its output, and the entries that they set.")
    adds: Node | None = _key(
        "targets", "Fields of its output, and the types that gain their items."
    )
    expires: Node | None = _key("expiry", "How its approval or question ends if nobody answers.")


class EventSection(Described):
    """What the world does at a known time."""

    at: Scalar = _key("text", "The time, or with `start` a date or a time of day.", required=True)
    do: Node = _key("effects", "What changes.", required=True)


class QuestionSection(Section):
    """What a person is asked, and must give back."""

    question: Scalar = _key("text", "The question, in words.", required=True)
    output: Pairs | None = _key("fields", "Each field's type. By default, those of `sets`.")


class ExpirySection(Section):
    """The answer that counts if no other comes in time."""

    seconds: Scalar = _key("amount", "How long a person has.", required=True)
    default: Node = _key("table", "`approve`, `reject`, or a question's output.", required=True)


class ModelSection(Section):
    """What a language model is given for a step, and what it must give back."""

    task: Scalar = _key("text", "What to do, in words.", required=True)
    inputs: Node | None = _key("inputs", "Expressions by name, and actions whose output it gets.")
    output: Node = _key("fields", "Each field's type, `text`, or list of choices.", required=True)
    sets: Pairs | None = _key("parameters", "Fields of the output, and the entries that they set.")
    tools: Node | None = _key("tools", "The functions that it may call.")
    checks: Node | None = _key("names", "The functions that decide whether the output will do.")
    max_turns: Scalar | None = _key("count", "The most replies for one draft. By default 8.")
    name: Scalar | None = _key("text", "The model for this step, in place of the run's.")
    temperature: Scalar | None = _key("amount", "From 0 to 2. By default 0.")
    review: Node | None = _key("review", "Has the model score and revise its output.")


class ToolSection(Section):
    """A tool that needs approval."""

    approval: Scalar = _key("expression", "`true`, or a condition on its arguments.", required=True)


class ReviewSection(Section):
    """A draft is revised until it scores well enough, and after the last round goes to a person."""

    criteria: Scalar = _key("text", "What makes an output good.", required=True)
    threshold: Scalar | None = _key("count", "The least score, out of 10. By default 8.")
    rounds: Scalar | None = _key("count", "The most reviews. By default 2.")


class BlockSection(Section):
    """Effects that repeat over objects, or that happen only under a condition."""

    is_of_a_domain = True
    loop: Pairs | None = _key("parameters", "Each variable's name and type.", alias="for")
    test: Node | None = _key("conditions", "What must hold before the action.", alias="if")
    do: Node = _key("effects", "The effects.", required=True)


class OverTimeSection(DomainSection):
    """The keys of a claim about the order of things. Each takes a condition, or a step."""

    never: Node | None = _key("conditions", "What does not occur; or not after `after`.")
    only: Node | None = _key("conditions", "What occurs only after `after`.")
    at_most_once: Node | None = _key("conditions", "What occurs once at most.")
    eventually: Node | None = _key("conditions", "What occurs; or does so after each `after`.")
    after: Node | None = _key("conditions", "What `never`, `only` or `eventually` counts from.")
    loop: Pairs | None = _key(
        "parameters", "Variables, for each of whose objects it holds.", alias="for"
    )


class ConstraintSection(OverTimeSection):
    """A constraint, in full. It has one of always, never, only, at_most_once and eventually."""

    always: Node | None = _key("conditions", "What must hold in every state.")


class SoftGoalSection(DomainSection):
    """A goal that a plan may do without, at a price."""

    goal: Node = _key("conditions", "What should hold at the end.", required=True)
    worth: Scalar = _key("amount", "What it adds to the cost if it does not.", required=True)


class PropertySection(OverTimeSection):
    """A claim about the domain: as a constraint, or at_end, no_dead_ends, or first with then."""

    always: Node | None = _key("conditions", "What holds in every state that steps can reach.")
    at_end: Node | None = _key("conditions", "What holds at the end of every plan.")
    first: Scalar | None = _key("text", "A step that always comes before `then`; * is any object.")
    then: Scalar | None = _key("text", "A step that is never taken before `first`.")
    no_dead_ends: Scalar | None = _key("truth", "The goal can be reached from every state.")


class ScenarioSection(Described):
    """A start and a goal, and what is expected of them."""

    init: Pairs | None = _key("tables", "Changes to the initial state.")
    goal: Node | None = _key("conditions", "A goal in place of the file's.")
    solvable: Scalar | None = _key("truth", "Whether there is a plan.")
    cost: Scalar | None = _key("amount", "The cost of the cheapest plan.")
    steps: Node | None = _key("names", "A plan that is valid, and as cheap as any.")
    allowed: Node | None = _key("names", "Steps that can be taken, in this order.")
    forbidden: Node | None = _key("names", "Steps that can be taken, but for the last.")


class ShopTestsSection(Described):
    """A file of claims about a shop."""

    version: Scalar | None = _key("version", "The version of the file format.")
    shop: Scalar = _key("text", "The shop, relative to this file.", required=True)
    properties: Pairs | None = _key("properties", "Named conditions on its schedules.")
    scenarios: Pairs | None = _key("scenarios", "Named changes with their expected outcomes.")
    ranges: Pairs | None = _key("ranges", "How the shop may vary in tests.")


class ShopScenarioSection(Described):
    """Changes to a shop, and what is expected of them."""

    changes: Node | None = _key("names", "Statements, as in a request.")
    solvable: Scalar | None = _key("truth", "Whether there is a schedule.")
    cost: Scalar | None = _key("amount", "The cost of the best schedule.")
    at_most: Scalar | None = _key("amount", "A cost that some schedule keeps to.")


class CsvSection(Section):
    """The keys that say which CSV file to read, and how."""

    csv: Scalar = _key("text", "The CSV file, relative to this file.", required=True)
    delimiter: Scalar | None = _key("text", "The character between cells. By default, detected.")
    encoding: Scalar | None = _key("text", "The code page, if it is not UTF-8. By default, cp1252.")


class CsvColumnSection(CsvSection):
    """Objects from a column of a CSV file."""

    column: Scalar | None = _key("text", "The column's heading. By default, the type's name.")


class CsvTableSection(CsvSection):
    """Initial values from a CSV file."""

    layout: Scalar | None = _key("layout", "A row for each entry, or a grid. By default, detected.")
    columns: Node | None = _key("names", "The heading of each subscript's column, in order.")
    value: Scalar | None = _key(
        "text", "The heading of the values' column, or `true` if each row lists a true entry."
    )
    default: Scalar | None = _key("text", "The value of the entries that the file leaves out.")
    decimal: Scalar | None = _key("decimal", "The decimal mark. By default, detected.")


def check_version(root: Node) -> None:
    """Before the keys, since a later format's would otherwise pass for typos."""
    if not isinstance(root, Pairs) or "version" not in root.by_key:
        return
    node = root.by_key["version"][1]
    version = node.value if isinstance(node, Scalar) else None
    if isinstance(version, str) and version in tuple("123456789"):
        version = int(version)
    if type(version) is not int or version < 1:
        raise expected(f"the version of the file format, which is {FORMAT_VERSION}", node)
    if version > FORMAT_VERSION:
        reason = (
            f"this file is in format version {version}, and this release of goap reads up to "
            f"version {FORMAT_VERSION}; upgrade goap"
        )
        raise InputError(reason, node.place)
