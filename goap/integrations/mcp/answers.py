"""What each tool does: the library's calls, with the fields that the command's `--json` has."""

from __future__ import annotations

import json
import time
from typing import Any

import goap
from goap.api.documents import UNASKED_SECONDS, with_answers
from goap.core.errors import InputError, Place
from goap.integrations.mcp.caps import Caps
from goap.io.notes import collecting_notes
from goap.io.text import reading_only
from goap.planning.side import require_domain

_SEARCH_SHARE = 0.5
"""Of the memory. The rest is for the interpreter, the problem and the answer."""


def answer(tool: str, arguments: dict[str, Any], caps: Caps) -> dict[str, Any]:
    call = _Call(tool, arguments, caps)
    with reading_only(caps.folder, call.texts), collecting_notes() as later:
        problem = call.load()
        tools = {"plan": _solve, "verify": _verify, "explain": _explain, "schedule": _solve}
        document = tools[tool](problem, call)
    # The command prints these apart, where a model would not see them.
    notes = list(dict.fromkeys([*problem.notes, *later]))
    return document | ({"notes": notes} if notes else {})


class _Call:
    """One call's inputs, and the time that it has left."""

    def __init__(self, tool: str, arguments: dict[str, Any], caps: Caps) -> None:
        self.tool, self.arguments, self._caps = tool, arguments, caps
        seconds = min(arguments.get("time_limit", caps.seconds), caps.seconds)
        self._deadline: float = time.monotonic() + seconds
        self.texts: dict[str, str] = {}
        self._first = self._path("file", "text")
        self._second = self._path("problem_file", "problem_text")

    @property
    def left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def load(self) -> Any:
        if self._first is None:
            raise InputError("give `file` or `text`")
        return goap.load(self._first, self._second, goal=self.arguments.get("goal") or None)

    def given_plan(self) -> Any:
        steps, file = self.arguments["steps"], self.arguments["plan_file"]
        if file and steps:
            raise InputError("give `steps` or `plan_file`, not both")
        return goap.load_plan(file) if file else steps

    def solve(self, problem: Any, share: float = 1) -> goap.Result:
        mode, memory = self.arguments.get("mode", "auto"), self._caps.mebibytes * _SEARCH_SHARE
        return goap.solve(problem, mode, time_limit=self.left * share, memory_limit=memory)

    def _path(self, file_key: str, text_key: str) -> str | None:
        file, text = self.arguments.get(file_key), self.arguments.get(text_key)
        if not text:
            return file or None
        if file:
            raise InputError(f"give `{file_key}` or `{text_key}`, not both")
        name = f"<{text_key}>{_suffix(text)}"
        self.texts[name] = text
        return name


def _suffix(text: str) -> str:
    if text.lstrip().startswith(("(", ";")):
        return ".pddl"
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return ".yaml"
    return ".json"


def _solve(problem: Any, call: _Call) -> dict[str, Any]:
    """`plan` and `schedule`. The guide of each describes only its own kind of problem."""
    kind, tool = ("shop", "schedule") if isinstance(problem, goap.Shop) else ("domain", "plan")
    if tool != call.tool:
        raise InputError(f"this is a {kind}; give it to the tool `{tool}`")
    result, why = call.solve(problem), None
    if tool == "plan" and result.status == "unsolvable":
        why = goap.explain(problem, result, time_limit=min(UNASKED_SECONDS, call.left))
    return with_answers(result.to_dict(), why=why)


def _verify(problem: Any, call: _Call) -> dict[str, Any]:
    if (plan := call.given_plan()) is None:
        raise InputError("give `steps` or `plan_file`")
    return goap.verify(problem, plan).to_dict()


def _explain(problem: Any, call: _Call) -> dict[str, Any]:
    step, count = call.arguments["why_not"], call.arguments["plans"]
    if step or count:
        require_domain(problem, "`why_not`" if step else "`plans`")
    if step:
        from goap.planning.formats.domain.patterns import read_pattern

        # Before a long search, not after it.
        read_pattern(problem, step, Place(path="why_not"))
    # Each question leaves an equal share of the time for those after it.
    questions, result = 1 + bool(step) + bool(count), None
    answers: dict[str, Any] = {}
    if (plan := call.given_plan()) is None:
        result = call.solve(problem, 1 / (questions + 1))
        document = result.to_dict()
        answers["why"] = goap.explain(problem, result, time_limit=call.left / questions)
    else:
        verdict = goap.verify(problem, plan)
        document = verdict.to_dict()
        if verdict.valid:
            answers["why"] = goap.explain(problem, plan, time_limit=call.left / questions)
    if step:
        seconds = call.left / (questions - 1)
        answers["why_not"] = goap.why_not(problem, step, result, time_limit=seconds)
    if count:
        answers["alternatives"] = goap.alternatives(problem, count, time_limit=call.left)
    return with_answers(document, **answers)
