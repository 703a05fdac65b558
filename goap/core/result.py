"""What solving and verifying return."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from goap.core.display import Displayed, Source
from goap.core.errors import NOWHERE, InputError, Place, unknown
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, Value, format_number, to_plain
from goap.core.plan import Plan
from goap.core.schedule import Row, Schedule, TableName

Status: TypeAlias = Literal["optimal", "feasible", "unsolvable", "unknown"]
SolveMode: TypeAlias = Literal["auto", "optimal", "fast"]
HeuristicName: TypeAlias = str
"""`auto`, or a name in the registry, `core/heuristics.py`."""
EngineName: TypeAlias = Literal["goap", "cpsat"]
Limit: TypeAlias = Literal["time", "memory", "expansions", "interrupt"]
FailureKind: TypeAlias = Literal["step", "precondition", "constraint", "goal", "undefined"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """What a solve took."""

    seconds: float
    grounding_seconds: float
    ground_actions: int
    """Those left after pruning."""
    expanded: int
    generated: int
    stopped_by: Limit | None
    """The limit that ended the search, or `None` if it ended by itself."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """A solve in mid-run."""

    phase: Literal["grounding", "searching"]
    seconds: float
    expanded: int
    cost: int | float | None
    """Of the best plan so far."""
    lower_bound: int | float
    _plan: Plan | None = field(default=None, compare=False, repr=False)
    """That plan itself, where the problem is a domain."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Result(Displayed):
    """`optimal` and `unsolvable` are proofs; `feasible` is a plan that may not be the cheapest;
    `unknown` means that a limit came before any answer. It is true in an `if` when it has a plan.
    """

    status: Status
    plan: Plan | None
    exact_cost: Exact | None
    lower_bound: int | float | None
    """No plan costs less. `None` if the problem is unsolvable."""
    explanation: str
    stats: Stats
    assumptions: tuple[str, ...] = ()
    """What the plan takes unknown entries to be, and any of its steps that a model proposed."""
    missed: tuple[str, ...] = ()
    """The soft goals that the plan does without. Their worth is part of its cost."""
    _source: Source = field(default=Source(), compare=False, repr=False)

    @property
    def cost(self) -> int | float | None:
        return _plain(self.exact_cost)

    @property
    def verified(self) -> bool:
        """A result holds a plan only once the verifier has passed it, if need be on assumptions."""
        return self.plan is not None and not self.assumptions

    @property
    def measures(self) -> dict[str, int | float] | None:
        """Of a schedule: its makespan and so on, whether or not they were minimised."""
        return dict(self.plan.measures) if isinstance(self.plan, Schedule) else None

    def rows(self, table: TableName = "steps") -> list[Row]:
        """Plain dicts, as `pandas.DataFrame` takes them. With no plan there are none."""
        if table not in get_args(TableName):
            raise InputError(unknown("table", str(table), get_args(TableName)))
        if isinstance(self.plan, Schedule):
            return self.plan.rows(table)
        return [step.row() for step in self.plan or () if table == "steps"]

    def __bool__(self) -> bool:
        return self.plan is not None

    def _is_of(self, problem: object) -> bool:
        """Its status is a claim only about the problem that it was found for."""
        return bool(self._source.problem == problem)

    def _facts(self) -> list[str]:
        """Its figures, for people."""
        facts = []
        if self.plan is not None and self.exact_cost is not None:
            steps = f"{len(self.plan)} step{'' if len(self.plan) == 1 else 's'}"
            facts += [f"cost {format_number(self.exact_cost)}", steps]
            facts.append("verified" if self.verified else "on assumptions")
            facts += [f"without {name!r}" for name in self.missed]
            measures = (
                it for it in (self.measures or {}).items() if it != ("total_cost", self.cost)
            )
            facts += [f"{name.replace('_', ' ')} {value}" for name, value in measures if value]
        if self.status in ("feasible", "unknown"):
            facts.append(describe_bound(self.cost, self.lower_bound))
        return [*facts, f"{self.stats.expanded:,} expanded", f"{self.stats.seconds:.2f} s"]

    def to_dict(self) -> dict[str, Any]:
        """The object that `goap plan --json` prints."""
        return {
            "status": self.status,
            "cost": self.cost,
            "lower_bound": self.lower_bound,
            "verified": self.verified,
            "steps": [step.to_dict() for step in self.plan or ()],
            "explanation": self.explanation,
            "stats": asdict(self.stats),
            "assumptions": list(self.assumptions),
            "missed": list(self.missed),
            **(self.plan.figures() if isinstance(self.plan, Schedule) else {}),
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """The first thing wrong with a plan."""

    kind: FailureKind
    """`step`: no such action or object. `undefined`: the problem gives the step no meaning."""
    step: int
    """Counting from 1; 0 is the initial state. A goal fails at the last step."""
    message: str
    condition: str | None = None
    constraint: str | None = None
    values: FrozenDict[str, Value | None] = field(default_factory=FrozenDict)
    """What the condition read, by entry."""
    place: Place = NOWHERE

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "step": self.step,
            "condition": self.condition,
            "constraint": self.constraint,
            "values": {
                entry: value if isinstance(value, bool | str) else _plain(value)
                for entry, value in self.values.items()
            },
            "place": self.place.to_dict(),
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """The verifier's word on a plan. It is true in an `if` when it is valid, on no assumption."""

    exact_cost: Exact | None
    failure: Failure | None
    problem_changed: bool = False
    """The plan was saved for another version of the problem. It was replayed on this one."""
    checked_from: str | None = None
    """For a repaired schedule, the time before which its work was taken as fact."""
    assumptions: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        return self.failure is None

    @property
    def cost(self) -> int | float | None:
        return _plain(self.exact_cost)

    @property
    def explanation(self) -> str:
        success = "every step is allowed, and nothing is left to do"
        text = self.failure.message if self.failure else success
        if self.checked_from:
            text += f" (what had begun by {self.checked_from} is taken as fact)"
        if self.assumptions:
            text += f", but it rests on assumptions: {'; '.join(self.assumptions)}"
        if self.problem_changed:
            return f"the problem has changed since this plan was saved; {text}"
        return text

    def __bool__(self) -> bool:
        return self.valid and not self.assumptions

    def to_dict(self) -> dict[str, Any]:
        """The object that `goap verify --json` prints."""
        return {
            "valid": self.valid,
            "cost": self.cost,
            "problem_changed": self.problem_changed,
            "assumptions": list(self.assumptions),
            "explanation": self.explanation,
            "failure": self.failure.to_dict() if self.failure else None,
        }


def _plain(value: Exact | None) -> int | float | None:
    return None if value is None else to_plain(value)


def describe_bound(cost: float | None, lower_bound: float | None) -> str:
    """With the gap, as a share of the cost. That is rounded up, so only a closed gap shows as 0."""
    text = f"lower bound {lower_bound}"
    if cost is None or lower_bound is None or cost <= 0 or lower_bound < 0:
        return text
    return f"{text}, gap {math.ceil(1000 * (cost - lower_bound) / cost) / 10:.1f}%"
