"""Each tool's arguments: the schema that a model sees, and the check of what it sends."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from goap.core.errors import InputError, Place, unknown
from goap.core.result import SolveMode
from goap.integrations.mcp import guides

_FILE = "relative to the server's folder."
_MODE = "auto: ever better answers, then a proof. optimal: the proof first. fast: the first found."

Seconds = Annotated[
    float, Field(gt=0, description="Seconds, up to the server's cap. Then you get the best so far.")
]


def _for_a_model(schema: dict[str, Any]) -> None:
    """The tool's guide describes it, and a class's docstring is for those who read the code."""
    schema["title"] = schema["title"].removesuffix("Arguments")
    del schema["description"]


class Arguments(BaseModel):
    """The arguments that every tool takes."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, json_schema_extra=_for_a_model)

    file: str = Field("", description=f"The path of a domain or a shop, {_FILE}")
    text: str = Field("", description="In place of `file`: a text as `plan` or `schedule` takes.")


class _OfAProblem(Arguments):
    """The arguments of the tools that take a domain and a problem."""

    problem_file: str = Field(
        "", description="A second file for a domain, with objects, init and goal; usual in PDDL."
    )
    problem_text: str = Field(
        "",
        description="In place of `problem_file`. It overrides a YAML domain's init and goal, so "
        "`init: {budget: 20}` asks what if.",
    )
    goal: str = Field("", description="An expression that replaces a domain's goal.")


class PlanArguments(_OfAProblem):
    """The arguments of the tool `plan`."""

    file: str = Field("", description=f"The path of a YAML, JSON or PDDL domain, {_FILE}")
    text: str = Field("", description=guides.DOMAIN)
    mode: SolveMode = Field("auto", description=_MODE)
    time_limit: Seconds = 10


class VerifyArguments(_OfAProblem):
    """The arguments of the tool `verify`."""

    steps: list[str | dict[str, Any]] | None = Field(
        None,
        description='Such as ["(drive Ashby)", "(deliver books)"], or the `steps` of an answer. '
        "For a shop, objects with an order, step, machine and start.",
    )
    plan_file: str = Field("", description=f"In place of `steps`: a saved plan's path, {_FILE}")


class ExplainArguments(VerifyArguments):
    """The arguments of the tool `explain`."""

    why_not: str = Field(
        "",
        description="A step such as `(drive Ashby)`, where * is any object. The answer's "
        "`why_not` is the best plan that takes it, or why none can.",
    )
    plans: int = Field(
        0, ge=0, le=20, description="Put this many of the cheapest plans in `alternatives`."
    )
    time_limit: Seconds = 10


class ScheduleArguments(Arguments):
    """The arguments of the tool `schedule`."""

    file: str = Field(
        "", description=f"The path of a folder of CSV files, a workbook, YAML or JSON, {_FILE}"
    )
    text: str = Field("", description=guides.SHOP)
    mode: SolveMode = Field("auto", description=_MODE)
    time_limit: Seconds = 10


def checked(kind: type[Arguments], given: Mapping[str, Any]) -> dict[str, Any]:
    """With defaults for what is left out, or is null as some models send it."""
    for name in sorted(given.keys() - kind.model_fields.keys()):
        raise InputError(unknown("argument", name, kind.model_fields))
    try:
        filled = {name: value for name, value in given.items() if value is not None}
        return kind.model_validate(filled).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"][:2]))
        raise InputError(first["msg"], Place(path=where)) from None
