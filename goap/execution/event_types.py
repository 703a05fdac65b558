"""The types of the events in a run's log, which `Event` joins into a union tagged by `type`.

An event is plain JSON, and the log is a stored format: a later release may add types and fields,
and change none. `docs/reference/run-log.md` describes the fields.
"""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, get_args

Fields: TypeAlias = dict[str, Any]
"""A JSON object whose keys are the user's, or that is no event."""
Entries: TypeAlias = list[list[Any]]
"""Entries of the state, each as its name, its subscripts and its value."""


class Stamp(TypedDict, total=False):
    """What any event may have. `seconds` are those of work since the event before."""

    at: str
    seconds: float
    spent: dict[str, float]


class AboutAStep(Stamp):
    """An event that belongs to the step with this number."""

    step: int


class Secrets(Stamp, total=False):
    """The names and the values to redact wherever the run is shown."""

    secret: list[str]
    hidden: list[Any]


class Cause(TypedDict):
    """Why the run plans."""

    cause: str
    reason: str


class Signed(TypedDict, total=False):
    """Who told the run something, and why. Every such event has both once it is stored."""

    by: str
    why: str


class CallResult(Stamp, total=False):
    """How a call of the user's code ended: with an `output`, or else a `kind` and a `message`."""

    output: Any
    output_types: Fields | None
    secret: list[str]
    sets: Entries
    surprise: str | None
    kind: str
    message: str


class Forecasted(Stamp, total=False):
    """What a step is called with, what allowed it, and what it should do to the state."""

    inputs: Fields
    input_types: Fields
    grounds: Fields
    allowed_by: Fields
    approved_by: str | None
    sets: Entries
    increases: Entries
    idempotent: bool
    has_undo: bool
    open: Fields
    asks: str
    learns: Fields
    adds: dict[str, str]
    guessed: Entries
    at_start: Entries


class Particulars(Stamp, total=False):
    """What a question is about, as far as each field applies."""

    step: int
    tool: str
    inputs: Fields
    grounds: Fields
    reason: str
    budget: str
    proposed: float
    digest: str
    outline: list[list[str]]
    actions: list[str]
    keeps: str
    lost: list[Fields]
    fields: Fields
    proposals: list[Fields]
    expires: float
    default: Fields


class Precautions(Stamp, total=False):
    """For a state and a plan that have come round again: a pause, or the steps to ask about."""

    delay: float
    repeats: list[str]


class ToolCall(AboutAStep):
    """A tool that an open step calls, with its arguments."""

    tool: str
    inputs: Fields


class Description(Secrets):
    """What a run is about. `spent` is what reading its request took."""

    problem: str
    digest: str
    outline: NotRequired[list[list[str]]]
    origin: Fields | None
    actions: list[str]
    request: Fields | None
    calls: list[Fields]


class PlannedStep(TypedDict):
    """One step of a plan. `after` and `holds` say what it may overlap."""

    number: int
    action: str
    args: list[str]
    cost: Any
    after: list[int]
    holds: dict[str, int]

    start: NotRequired[Any]
    end: NotRequired[Any]


# No class can declare this field, since `for` is a keyword.
_Purpose = TypedDict("_Purpose", {"for": str})


class Observed(Stamp, _Purpose):
    """What the sensors showed."""

    type: Literal["observed"]
    values: Entries
    is_news: bool


class Started(Description):
    """The run's problem and settings."""

    type: Literal["started"]

    key: str
    plan: list[Any] | None
    budget: dict[str, float | None]
    allow: list[str] | None
    approve_plan: bool
    confirm_goal: bool
    model: Fields | None
    concurrency: int
    planning_seconds: float

    stored: NotRequired[Fields]
    inputs: NotRequired[Fields]
    input_types: NotRequired[Fields]
    values: NotRequired[Entries]
    on_no_plan: NotRequired[str]
    tools: NotRequired[list[str]]
    approve_bridges: NotRequired[bool]
    overlaps: NotRequired[bool]
    seconds_per_unit: NotRequired[float]
    time_zero: NotRequired[str]


class Resumed(Secrets):
    """A process takes the run up again. Any call that was open is in doubt."""

    type: Literal["resumed"]
    origin: NotRequired[Fields | None]
    stored: NotRequired[Fields]


class PlanHolds(Stamp):
    """The plan still verifies after news."""

    type: Literal["plan_holds"]


class Monitored(Stamp):
    """The flags of constraints over time that are raised if the state changes by no step."""

    type: Literal["monitored"]
    flags: Entries


class Replanning(Stamp, Cause):
    """The plan is given up."""

    type: Literal["replanning"]


class Planned(Precautions, Cause):
    """A new version of the plan."""

    type: Literal["planned"]
    steps: list[PlannedStep]
    assumptions: list[str]
    hidden: list[str]
    fingerprint: str

    assumed: NotRequired[Entries]
    retired: NotRequired[list[int]]
    guesses: NotRequired[Entries]
    proposals: NotRequired[list[Fields]]
    end: NotRequired[Any]


class TimePassed(Stamp):
    """The domain's time in a timed run, and what its timeline has set since the last such event."""

    type: Literal["time_passed"]
    now: Any
    values: Entries
    breaches: NotRequired[list[str]]


class GapFound(Stamp):
    """There is no plan, and a model is to propose steps for these conditions and effects."""

    type: Literal["gap_found"]
    reason: str
    gap: dict[str, str]


class Screened(AboutAStep):
    """The runner's hook has let a step or its tool go ahead, or has given a `veto`."""

    type: Literal["screened"]
    veto: str | None
    tool: NotRequired[str]


class InputsEdited(AboutAStep):
    """A person's edit of a step has passed its checks, and the step is approved as it now is."""

    type: Literal["inputs_edited"]
    args: list[str]
    values: Entries
    overrides: list[str]
    inputs: Fields
    grounds: Fields


class SentBack(AboutAStep):
    """A step had bad arguments, so the step that chose them is taken up again."""

    type: Literal["sent_back"]
    to: int
    reason: str


class StepStarted(AboutAStep, Forecasted):
    """A handler is about to be called. A plain repeat has only `step`."""

    type: Literal["step_started"]


class CallWithdrawn(AboutAStep):
    """The call last recorded for a step was not made."""

    type: Literal["call_withdrawn"]
    reason: str


class StepReturned(AboutAStep, CallResult):
    """A handler returned, or an open step has its output."""

    type: Literal["step_returned"]


class StepRaised(AboutAStep, CallResult):
    """A handler raised or timed out."""

    type: Literal["step_raised"]


class Retrying(AboutAStep):
    """A call is to be made again, after a pause."""

    type: Literal["retrying"]
    delay: float
    may_have_happened: bool


class Paused(AboutAStep):
    """That pause is over."""

    type: Literal["paused"]


class StepChecked(AboutAStep):
    """A step's own check has answered."""

    type: Literal["checked"]
    passed: bool


class StepDone(AboutAStep):
    """A step has passed its checks."""

    type: Literal["step_done"]
    observed: list[str]
    assumed: Entries
    checked: bool
    objects: NotRequired[dict[str, list[str]]]
    news: NotRequired[Cause]


class StepFailed(AboutAStep, Cause):
    """A step is given up. `bars` says what later plans leave out."""

    type: Literal["step_failed"]
    bars: str | None
    flags: NotRequired[Entries]
    """Those of constraints over time that it raises, if it may have happened all the same."""


class ModelCalled(AboutAStep):
    """A model is about to be called. `spent` is an estimate."""

    type: Literal["model_called"]
    model: str
    purpose: str
    room_to_think: NotRequired[int]


class ModelReplied(AboutAStep):
    """A model's reply or error. `spent` corrects the estimate."""

    type: Literal["model_replied"]
    text: str
    tokens: int
    money: float | None
    flaw: str | None
    error: str | None
    retry_after: float | None
    cut_off_at: NotRequired[int | None]


class ToolStarted(ToolCall):
    """An open step's tool is about to be called."""

    type: Literal["tool_started"]
    approved_by: str | None


class ToolEnded(AboutAStep, CallResult):
    """A tool returned or raised."""

    type: Literal["tool_ended"]
    tool: str
    edited: NotRequired[Fields]


class ToolFailed(ToolCall):
    """A tool's call is given up, and the model is told."""

    type: Literal["tool_failed"]
    message: str
    bars: bool


class OutputChecked(AboutAStep):
    """An open step's output has been through its checks."""

    type: Literal["output_checked"]
    fault: str | None
    breaks: str | None


class Asked(Particulars):
    """The run waits for a person."""

    type: Literal["asked"]
    about: str
    text: str


class Answered(Stamp, Signed):
    """A person's yes or no."""

    type: Literal["answered"]
    yes: bool
    output: NotRequired[Any]
    output_types: NotRequired[Fields | None]
    secret: NotRequired[list[str]]
    rename: NotRequired[dict[str, str]]
    drop: NotRequired[list[str]]
    inputs: NotRequired[Fields]
    input_types: NotRequired[Fields]


class StateChanged(Stamp, Signed):
    """A person gives values to entries of the state."""

    type: Literal["state_changed"]
    values: Entries


class BudgetRaised(Stamp, Signed):
    """A person sets new totals."""

    type: Literal["budget_raised"]
    budget: dict[str, float | None]


class GoalChanged(Stamp, Signed):
    """A person sets another goal."""

    type: Literal["goal_changed"]
    goal: str


class ActionDisabled(Stamp, Signed):
    """A person rules out an action or a tool."""

    type: Literal["action_disabled"]
    action: str


class CancelRequested(Stamp, Signed):
    """A person ends the run."""

    type: Literal["cancel_requested"]
    undo: bool


class Failing(Stamp):
    """The run cannot reach its goal, and begins to undo its steps."""

    type: Literal["failing"]
    reason: str


class UndoStarted(AboutAStep):
    """An undo is about to be called."""

    type: Literal["undo_started"]


class UndoEnded(AboutAStep):
    """An undo returned or raised."""

    type: Literal["undo_ended"]
    error: str | None


class Ended(Stamp):
    """The run is over."""

    type: Literal["ended"]
    status: Literal["done", "failed", "cancelled"]
    reason: str


CallOutcome: TypeAlias = StepReturned | StepRaised | UndoEnded
FromAPerson: TypeAlias = (
    Answered | BudgetRaised | GoalChanged | StateChanged | ActionDisabled | CancelRequested
)

WithinAnOpenStep: TypeAlias = (
    ModelCalled | ModelReplied | ToolStarted | ToolEnded | ToolFailed | OutputChecked
)
Event: TypeAlias = (
    Observed
    | Started
    | Resumed
    | PlanHolds
    | Monitored
    | Replanning
    | Planned
    | TimePassed
    | GapFound
    | Screened
    | InputsEdited
    | SentBack
    | StepStarted
    | CallWithdrawn
    | StepReturned
    | StepRaised
    | Retrying
    | Paused
    | StepChecked
    | StepDone
    | StepFailed
    | Asked
    | Failing
    | UndoStarted
    | UndoEnded
    | Ended
    | FromAPerson
    | WithinAnOpenStep
)
EVENT_TYPES = frozenset(get_args(kind.__annotations__["type"])[0] for kind in get_args(Event))
