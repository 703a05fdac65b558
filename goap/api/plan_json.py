"""Checks a JSON plan file. Apart from `plans`, so that text plans do not wait for pydantic."""

from __future__ import annotations

import json
from typing import Any

from pydantic import BaseModel, StrictInt, ValidationError

from goap.core.amendments import Amendment
from goap.core.errors import InputError, Place
from goap.core.plan import Plan
from goap.planning.validate.replay import as_steps


class _SavedFor(BaseModel):
    """The problem that a plan was made for."""

    digest: str


class _ProposedStep(BaseModel):
    """A step that a model proposed."""

    name: str
    description: str
    pre: list[str]
    effect: str
    cost: StrictInt


class _Request(BaseModel):
    """The request that a plan was made for."""

    text: str | None = None
    statements: list[str]
    readback: list[str] = []
    read_by: str | None = None
    proposals: list[_ProposedStep] = []


class _PlanFile(BaseModel):
    """The fields of a JSON plan that are read."""

    format: str | None = None
    version: StrictInt = 1
    status: str | None = None
    problem: _SavedFor | None = None
    request: _Request | None = None
    steps: list[Any]


def read_json_plan(text: str, file: str, format_name: str, newest_version: int) -> Plan:
    place = Place(file)
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = Place(file, error.lineno, error.colno)
        raise InputError(f"not valid JSON: {error.msg}", place) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply to be a plan", place) from None
    except ValueError as error:
        raise InputError(str(error), place) from None

    # Looked at first, since a newer version may have any other shape.
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > newest_version:
        reason = f"the plan has format version {version}, and this goap reads up to"
        raise InputError(f"{reason} {newest_version}; upgrade goap", place)
    try:
        document = _PlanFile.model_validate({"steps": data} if isinstance(data, list) else data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"not a plan: {where!r}: {first['msg'].lower()}", place) from None
    if document.format not in (None, format_name):
        raise InputError(f"not a plan: its format is {document.format!r}", place)
    if document.status in ("unsolvable", "unknown", "error"):
        raise InputError(f"not a plan: it is a result with status {document.status!r}", place)
    try:
        steps = as_steps(document.steps)
    except InputError as error:
        raise InputError(str(error), place) from None
    digest = document.problem.digest if document.problem else None
    amendment = Amendment.from_dict(document.request.model_dump()) if document.request else None
    return Plan(steps, problem_digest=digest, amendment=amendment)


def read_request(text: str, file: str) -> Amendment:
    try:
        return Amendment.from_dict(_Request.model_validate_json(text).model_dump())
    except ValidationError:
        raise InputError("the request saved with this plan is damaged", Place(file)) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {key!r} is given twice")
        mapping[key] = value
    return mapping
