"""Has pytest collect the properties and scenarios in domain files. `-p no:goap` turns it off."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from goap.core.errors import InputError

if TYPE_CHECKING:
    from goap.testing.cases import Case
    from goap.testing.suites import Suite

# Other tools' files have `properties` too, so a file needs a key of each kind, at its top level.
_OF_CLAIMS, _OF_A_PROBLEM = {"properties", "scenarios"}, {"actions", "include", "shop"}
_KEY = re.compile(r"""^["']?(\w+)["']? *:""", re.MULTILINE)
_LARGEST_BYTES = 8 * 2**20


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("goap")
    group.addoption(
        "--goap-coverage", action="store_true", help="fail on actions that no scenario takes"
    )
    group.addoption("--goap-time-limit", type=float, default=10, metavar="S", help="for each claim")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix not in (".yaml", ".yml", ".json"):
        return None
    from goap.io.text import read_text

    try:
        text = read_text(file_path, _LARGEST_BYTES)
    except InputError:
        return None
    keys = set(_KEY.findall(text)) if file_path.suffix != ".json" else _json_keys(text)
    is_ours = keys & _OF_A_PROBLEM and (keys & _OF_CLAIMS or parent.session.isinitpath(file_path))
    return ClaimsFile.from_parent(parent, path=file_path) if is_ours else None


def _json_keys(text: str) -> set[str]:
    with suppress(ValueError, RecursionError):
        document = json.loads(text) if any(key in text for key in _OF_A_PROBLEM) else {}
        return set(document) if isinstance(document, dict) else set()
    return set()


class ClaimsFile(pytest.File):
    """A file that states properties or scenarios."""

    def collect(self) -> Iterator[pytest.Item]:
        from goap.testing.suites import suite_of

        try:
            suite = suite_of(self.path, 0)
        except InputError as error:
            # As a test that fails: an error in collecting would stop all the others.
            yield Unreadable.from_parent(self, name="claims", error=error)
            return
        for case in suite.cases:
            yield Claim.from_parent(self, name=f"{case.kind}[{case.name}]", case=case)
        if self.config.getoption("goap_coverage") and suite.problem:
            yield Coverage.from_parent(self, name="coverage", suite=suite)


class Claim(pytest.Item):
    """One property or scenario, as a test."""

    def __init__(self, *, case: Case, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._case = case

    def runtest(self) -> None:
        outcome = self._case.run(self.config.getoption("goap_time_limit"))
        self.add_report_section("call", "goap", str(outcome))
        if not outcome:
            pytest.fail(str(outcome), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self._case.place.line - 1, 0), self.name


class Unreadable(pytest.Item):
    """A test that fails with the error that reading its file gave."""

    def __init__(self, *, error: InputError, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._error = error

    def runtest(self) -> None:
        pytest.fail(f"{self._error}\nIf this file is not goap's, --ignore it.", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class Coverage(pytest.Item):
    """A test that fails if no scenario takes some action."""

    def __init__(self, *, suite: Suite, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._suite = suite

    def runtest(self) -> None:
        # The scenarios may have been deselected, or have run in another process.
        for case in self._suite.cases:
            if case.kind == "scenario":
                case.run(self.config.getoption("goap_time_limit"))
        if uncovered := self._suite.uncovered():
            pytest.fail(f"no scenario takes: {', '.join(uncovered)}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
