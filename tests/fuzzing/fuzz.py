"""Fuzzes goap's readers. Only `goap.InputError` may come out of one, and none may hang.

pip install atheris
python -m tests.fuzzing.fuzz TARGET FOLDER -max_total_time=120

FOLDER keeps the corpus and any failing input. Given such an input in place of FOLDER, it runs just
that one. Further options are libFuzzer's.
"""

import csv
import io
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.support.files import CASES, DATA, ROLLOUT, ROOT

DOMAINS, STORED = ROOT / "domains", DATA / "formats" / "version-1"
SEEDS = Path(__file__).parent / "seeds"

# goap is imported inside functions, so that atheris can instrument it first.


class Sample(NamedTuple):
    """The fuzzer rewrites `file`, beside copies of the files in `among`."""

    file: Path
    read: Callable[[Path], object]
    among: Path | None = None


def load(file, *names):
    import goap

    return goap.load(*([file.parent / name for name in names] or [file]))


def loading(*names):
    return lambda file: load(file, *names)


known = cache(load)


def verify(problem, file):
    import goap

    plan = goap.load_plan(file)
    return goap.verify(problem, plan, as_asked=plan.amendment is not None)


def ask(problem, file):
    import goap

    return goap.ask(problem, file.read_bytes().decode(errors="replace"))


def load_as_workbook(file):
    """Random bytes are never a zip archive, so this is CSV in which `#name` starts a sheet."""
    from openpyxl import Workbook
    from openpyxl.utils.exceptions import IllegalCharacterError

    book = Workbook()
    sheet = book.active
    with suppress(csv.Error, IllegalCharacterError, ValueError, TypeError):
        for row in csv.reader(io.StringIO(file.read_bytes().decode(errors="replace"))):
            if row and row[0].startswith("#"):
                sheet = book.create_sheet(row[0][1:31])
            else:
                sheet.append([_typed(text) for text in row])
    book.save(file.with_suffix(".xlsx"))
    return load(file.with_suffix(".xlsx"))


def _typed(text):
    """As a spreadsheet takes what is typed. An apostrophe keeps it text."""
    readers = (kind.fromisoformat for kind in (date, datetime, time))
    for read in int, float, *readers, _duration:
        with suppress(ValueError, OverflowError):
            value = read(text)
            return text if getattr(value, "tzinfo", None) else value
    return {"": None, "TRUE": True, "FALSE": False}.get(text, text.removeprefix("'"))


def _duration(text):
    hours, minutes = map(int, text.split(":"))
    return timedelta(hours=hours, minutes=minutes)


def _about(action, problem, *files):
    return [Sample(file, lambda its: action(known(problem), its)) for file in files]


def _each(folder, pattern, *names):
    return [Sample(file, loading(*names), folder) for file in sorted(folder.glob(pattern))]


TARGETS = {
    "domain": [
        *_each(DOMAINS, "*.yaml"),
        *_each(STORED, "problem.yaml"),
        *_each(STORED, "claims.yaml"),
        *_each(DOMAINS / "support-desk", "domain.yaml"),
        *_each(CASES, "count-down.yaml"),
        *_each(CASES, "yaml-words.yaml"),
        *_each(SEEDS, "domain.json"),
    ],
    "pddl": [
        *_each(CASES / "either-type", "*.pddl", "domain.pddl", "problem.pddl"),
        *_each(CASES / "unused-lengths", "*.pddl", "domain.pddl", "problem.pddl"),
        *_each(SEEDS, "*.pddl"),
    ],
    "tables": [
        *_each(DOMAINS / "delivery", "*.csv", "monday.yaml"),
        *_each(STORED, "[kt]*.csv", "problem.yaml"),
    ],
    "shop": [
        *_each(DATA / "shops" / "changeover-is-work", "*.csv", "."),
        *_each(DATA / "shops" / "downtime-overlaps-night", "[do]*.csv", "."),
        *_each(DATA / "shops" / "shared-crew", "r*.csv", "."),
        *_each(STORED, "shop.yaml"),
    ],
    "workbook": [Sample(SEEDS / "workbook.txt", load_as_workbook)],
    "benchmark": _each(SEEDS, "shop.*"),
    "plan": [
        *_about(verify, STORED / "problem.yaml", STORED / "plan.ipc", STORED / "plan.json"),
        *_about(verify, STORED / "shop.yaml", STORED / "schedule.csv", STORED / "schedule.json"),
        *_about(verify, ROLLOUT, STORED / "asked-plan.json"),
        *_about(verify, DOMAINS / "release-day.yaml", SEEDS / "timed.plan"),
    ],
    "request": [
        *_about(ask, STORED / "problem.yaml", SEEDS / "domain-request.txt"),
        *_about(ask, STORED / "shop.yaml", SEEDS / "shop-request.txt"),
    ],
}


def seeds(target):
    """The first byte of an input says which sample the rest stands in for."""
    return [bytes([n]) + sample.file.read_bytes() for n, sample in enumerate(TARGETS[target])]


def reader(target, scratch):
    from goap.io.text import reading_only

    samples = TARGETS[target]
    for number, sample in enumerate(samples):
        (scratch / str(number)).mkdir()
        for file in filter(Path.is_file, sample.among.iterdir() if sample.among else ()):
            (scratch / str(number) / file.name).write_bytes(file.read_bytes())

    def read(data):
        number = data[0] % len(samples) if data else 0
        file = scratch / str(number) / samples[number].file.name
        file.write_bytes(data[1:])
        # An input may name any file, such as a device that never ends.
        with reading_only(scratch, {}) if samples[number].among else nullcontext():
            return samples[number].read(file)

    return read


def main(target, corpus, *options):
    import atheris

    # The hook stays, since goap imports most of itself on first use.
    atheris.instrument_imports(include=["goap"]).__enter__()
    import goap

    if not Path(corpus).is_file():
        Path(corpus).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds(target)):
            Path(corpus, f"seed-{number}").write_bytes(seed)
    with tempfile.TemporaryDirectory() as scratch:
        read = reader(target, Path(scratch))
        for seed in seeds(target):
            read(seed)

        def try_one(data):
            with suppress(goap.InputError):
                read(data)

        defaults = ["-timeout=10", "-max_len=8192", f"-artifact_prefix={corpus}/"]
        atheris.Setup([sys.argv[0], corpus, *defaults, *options], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTARGET is one of: {', '.join(TARGETS)}")
    main(*sys.argv[1:])
