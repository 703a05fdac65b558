"""`--ask` and `--bridge`, which `plan` and `run` share."""

import os
import sys
from typing import TYPE_CHECKING, Any, NoReturn

import goap
from goap.cli import display
from goap.cli.exits import Exit, Fields, failure_json
from goap.cli.files import load
from goap.core.errors import InputError, NoGoalError

if TYPE_CHECKING:
    from datetime import datetime
    from pathlib import Path


def model_of(name: str | None, api_base: str | None) -> "goap.Model | None":
    name = name or os.environ.get("GOAP_MODEL")
    if api_base and not name:
        raise InputError("--api-base needs --model")
    return goap.Model(name, api_base=api_base or os.environ.get("GOAP_API_BASE")) if name else None


def load_for(
    domain: str, problem: str | None, goals: list[str] | None, ask: str | None
) -> "tuple[Any, list[Path]]":
    """A request may supply the goal that the files lack."""
    if goals and ask is not None:
        raise InputError("give --goal or --ask, not both")
    try:
        return load(domain, problem, goals)
    except NoGoalError:
        if ask is None:
            raise
        return load(domain, problem, ["true"])


class Consultation:
    """Amends a problem, says how on standard error, and keeps the same for `--json`."""

    def __init__(
        self,
        model: "goap.Model | None",
        as_json: bool,
        empty: Fields | None = None,
        budget: "goap.Budget | None" = None,
    ) -> None:
        self._model, self._as_json, self._empty, self._budget = model, as_json, empty, budget
        self.fields: dict[str, Any] = {}

    def ask(self, problem: Any, text: str, cache: str | None, now: "datetime | None" = None) -> Any:
        """Exits unless the request is understood."""
        reading = goap.ask(problem, text, self._model, now=now, budget=self._budget, cache=cache)
        self.fields["request"] = {"text": text} | reading.to_dict()
        self._show_usage(reading.usage)
        if not reading:
            self._give_up(reading)
        self.fields["request"] |= reading.problem.amendment.to_dict()
        for line in reading.problem.amendment.readback:
            display.print_reading(line)
        return reading.problem

    def bridge(self, problem: Any, seconds: float) -> "goap.Bridge":
        bridge = goap.bridge(problem, self._model, time_limit=seconds, budget=self._budget)
        self.fields["bridge"] = bridge.to_dict()
        if amendment := bridge.problem.amendment:
            self.fields["request"] = self.fields.get("request", {}) | amendment.to_dict()
        self._show_usage(bridge.usage)
        display.print_note(f"a bridge is {bridge.status}: {bridge.explanation}")
        return bridge

    def _show_usage(self, usage: dict[str, Any]) -> None:
        if usage["calls"]:
            unknown = "the price is unknown, so no budget of money applies"
            price = unknown if usage["money"] is None else f"they cost {usage['money']:.4g}"
            display.print_note(
                f"model calls: {usage['calls']}, of {usage['tokens']} tokens; {price}"
            )

    def _give_up(self, reading: "goap.Reading") -> NoReturn:
        is_question = reading.status == "unclear"
        if is_question:
            display.print_question(reading.explanation)
        else:
            display.print_error(reading.explanation)
        if reading.statements:
            import shlex

            display.print_note(f"if so, use --ask {shlex.quote('; '.join(reading.statements))}")
        if self._as_json:
            status = "error" if not is_question else "waiting" if self._empty else "unknown"
            document = failure_json(status, reading.explanation, fields=self._empty)
            display.print_json(document | self.fields)
        sys.stdout.flush()
        raise SystemExit(Exit.WAITING if is_question else Exit.BAD_INPUT)
