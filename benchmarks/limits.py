"""Goes just past each limit in docs/reference/limits.md, then tries ten times the examples' sizes.

python -m benchmarks.limits [WORD]

Each trial has a process of its own, with caps on memory and CPU time. Its figures include starting
Python and writing the input. WORD picks the trials that have it in their name.
"""

from __future__ import annotations

import csv
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import goap
from goap.core import limits

ROOT = Path(__file__).parents[1]
DOMAINS = ROOT / "domains"
ADDRESS_SPACE_BYTES, CPU_SECONDS = 4 * 2**30, 90
START = "start,2027-01-04"


class Trial(NamedTuple):
    name: str
    words: str | None
    """What the refusal must say. With none, the input must be solved."""
    attempt: Callable[[], object]


def write(name: str, text: str) -> str:
    Path(name).write_text(text, encoding="utf-8")
    return name


def solve(problem: Any) -> goap.Result:
    # Where the machine is busy, the cap on CPU time is the fairer limit.
    return goap.solve(problem, "fast", time_limit=None, threads=1)


def domain(**sections: object) -> goap.Result:
    """A counter, but for the sections given."""
    usual = {"actions": {"up": {"effect": "n += 1"}}, "init": {"n": 0}, "goal": "n >= 2"}
    return solve(goap.load(write("domain.json", json.dumps(usual | sections))))


def shop(**tables: Iterable[str]) -> goap.Result:
    """One order with one step, but for the tables given."""
    headers = {
        "orders": "order,product,quantity,due",
        "routings": "product,step,machine,minutes_per_unit",
        "resources": "resource,capacity,calendar",
        "changeovers": "machine,from,to,minutes",
        "shifts": "calendar,days,from,to",
        "settings": "setting,value",
    }
    for name, rows in ({"orders": ["A,p,1"], "routings": ["p,1,m,1"]} | tables).items():
        write(f"{name}.csv", "\n".join([headers[name], *rows]))
    return solve(goap.load("."))


def names(count: int, prefix: str = "o") -> list[str]:
    return [f"{prefix}{n}" for n in range(count)]


def aliased_values() -> object:
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else '1'] * 10)}]" for n in range(6)]
    return goap.load(write("domain.yaml", "\n".join(lines)))


def derived_chain() -> object:
    chain = {f"d{n + 1}": f"d{n}" for n in range(limits.MAX_NESTING + 1)}
    return domain(derived={"d0": "n", **chain})


def nested_pddl() -> object:
    goal = "(not " * (limits.MAX_NESTING + 1) + "(p)" + ")" * (limits.MAX_NESTING + 1)
    text = f"(define (domain d) (:predicates (p))) (define (problem p) (:domain d) (:goal {goal}))"
    return goap.load(write("both.pddl", text))


def included_files() -> object:
    files = [write(f"{n}.yaml", f"types: [t{n}]") for n in range(limits.MAX_INCLUDES)]
    return domain(include=files)


def ground_actions() -> object:
    # 171 cubed is 5,000,211.
    params = dict.fromkeys("abc", "thing")
    return domain(
        types={"thing": names(171)},
        state={"seen[thing]": "bool"},
        actions={"see": {"params": params, "effect": ["seen[a]", "seen[b]", "seen[c]"]}},
        init={},
        goal="seen[o1]",
    )


def quantifier_cases() -> object:
    every = "for a in thing for b in thing for c in thing if a != b != c != a"
    return domain(
        types={"thing": names(173)},
        state={"x[thing]": "int"},
        actions={"up": {"params": {"a": "thing"}, "effect": "x[a] += 1"}},
        init={"x": 0},
        goal=f"all(x[a] + 2 * x[b] + 4 * x[c] > 0 {every})",
    )


def workbook(row: str, count: int) -> object:
    from goap.views.workbooks import as_workbook

    Path("small.xlsx").write_bytes(as_workbook({"orders": [{"order": "A"}]}))
    with (
        zipfile.ZipFile("small.xlsx") as small,
        zipfile.ZipFile("shop.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as large,
    ):
        for name in small.namelist():
            head, end, tail = small.read(name).partition(b"</sheetData>")
            with large.open(name, "w") as part:
                part.write(head)
                part.writelines(row.encode() for _ in range(count if end else 0))
                part.write(end + tail)
    return goap.load("shop.xlsx")


def product_pairs() -> object:
    products = names(5001, "p")
    return shop(
        orders=(f"{name},{name},1" for name in products),
        routings=(f"{name},1,m,1" for name in products),
        changeovers=["m,*,*,5"],
    )


def step_output() -> object:
    def report() -> str:
        return "x" * 2**20

    problem = goap.define(state={}, goal="done", actions=[goap.Action("report", effect="done")])
    return goap.Runner([report], store="runs.db").start(problem).explanation


def request(text: str) -> object:
    return goap.ask(goap.load(DOMAINS / "rolling-upgrade.yaml"), text, goap.ScriptedModel())


def overlapping_steps() -> object:
    builder = goap.Builder("wide").type("lamp", names(14)).state("lit[lamp]", "bool")
    builder.action("light", params={"a": "lamp"}, effect="lit[a]", duration=1)
    builder.constraint("fuse", "sum(lit[a] for a in lamp) % 20 != 19")
    steps = [{"action": "light", "args": [name], "start": 0, "end": 1} for name in names(14)]
    return goap.verify(builder.goal("lit[o0]").build(), steps).failure


def scaled(example: str, size: int) -> object:
    from benchmarks import scaling

    return solve(getattr(scaling, example)(size))


def deliveries() -> object:
    """60 places on a ring with short cuts, and 50 parcels, in CSV tables."""
    places = names(60, "place")
    roads = (
        f"{a},{places[(n + k) % 60]},{abs(k)}.5"
        for n, a in enumerate(places)
        for k in (-7, -1, 1, 7)
    )
    parcels = (f"p{n},{20 + n * 37 % 300},{places[n]},{places[n * 7 % 60 - 1]}" for n in range(50))
    write("roads.csv", "\n".join(["from,to,km", *roads]))
    write("parcels.csv", "\n".join(["parcel,kg,from,to", *parcels]))
    shutil.copy(DOMAINS / "delivery" / "domain.yaml", ".")
    text = (DOMAINS / "delivery" / "monday.yaml").read_text().partition("properties:")[0]
    text = text.replace(
        "[depot, harbour, market, airport, hospital, university]", json.dumps(places)
    )
    text = text.replace("[depot, airport]", json.dumps(places[::3])).replace("depot", places[0])
    return solve(goap.load(write("monday.yaml", text)))


def long_shop(as_workbook: bool) -> object:
    """The fortnight's orders ten times over, each time a fortnight later."""
    tables: dict[str, list[dict[str, Any]]] = {}
    for file in (DOMAINS / "machine-shop").glob("*.csv"):
        tables[file.stem] = list(csv.DictReader(file.read_text().splitlines()))
    tables["orders"] = [
        row
        | {"order": f"{row['order']}-{n}"}
        | {
            column: str(date.fromisoformat(row[column]) + timedelta(weeks=2 * n))
            for column in ("release", "due", "deadline")
            if row[column]
        }
        for n in range(10)
        for row in tables["orders"]
    ]
    from goap.views import workbooks

    if as_workbook:
        Path("shop.xlsx").write_bytes(workbooks.as_workbook(tables))
    for name, rows in tables.items():
        write(f"{name}.csv", "\n".join(map(",".join, [rows[0], *(row.values() for row in rows)])))
    loaded, saved = goap.load("shop.xlsx" if as_workbook else "."), Path("schedule.xlsx")
    result = solve(loaded)
    goap.save_plan(loaded, result, saved)
    return result if goap.verify(loaded, saved) else "the saved schedule is not valid"


def long_table() -> object:
    towns = names(500, "town")
    rows = (
        f"{a},{b},{(i * j) % 97 + 1}.5" for i, a in enumerate(towns) for j, b in enumerate(towns)
    )
    write("km.csv", "\n".join(["from,to,km", *rows]))
    drive = {"params": {"a": "town", "b": "town"}, "pre": ["at == a", "km[a, b] < 5"]}
    return domain(
        types={"town": towns},
        state={"at": "town", "km[town, town]": "number"},
        actions={"drive": drive | {"effect": "at = b", "cost": "km[a, b]"}},
        init={"at": "town1", "km": {"csv": "km.csv"}},
        goal="at == town499",
    )


def exported() -> object:
    from benchmarks.scaling import rolling_upgrade

    return solve(goap.load(write("both.pddl", "\n".join(goap.to_pddl(rolling_upgrade(40))))))


MOST, MINUTES = limits.MAX_MAGNITUDE, limits.MAX_SHOP_MINUTES
TRIALS = [
    Trial("YAML bytes", "8 MiB", lambda: goap.load(write("a.yaml", "#" * (8 * 2**20 + 1)))),
    Trial("JSON bytes", "8 MiB", lambda: domain(description="x" * 8 * 2**20)),
    Trial("PDDL bytes", "64 MiB", lambda: goap.load(write("a.pddl", ";" * (64 * 2**20 + 1)))),
    Trial("CSV bytes", "64 MiB", lambda: shop(orders=["x" * 2**20] * 64)),
    Trial("Plan bytes", "64 MiB", lambda: goap.load_plan(write("a.json", " " * (64 * 2**20 + 1)))),
    Trial("Characters in a CSV cell", "131,072", lambda: shop(orders=["x" * 131_073 + ",p,1"])),
    Trial("YAML values", "1,000,000", lambda: goap.load(write("a.yaml", str([1] * 10**6)))),
    Trial("YAML values by aliases", "1,000,000", aliased_values),
    Trial("JSON values", "1,000,000", lambda: domain(types={"thing": [1] * 10**6})),
    Trial("YAML nesting", "100 levels", lambda: goap.load(write("a.yaml", "[" * 101 + "]" * 101))),
    Trial("JSON nesting", "100 levels", lambda: goap.load(write("a.json", "[" * 101 + "]" * 101))),
    Trial(
        "Expression nesting",
        "100 levels",
        lambda: domain(goal="abs(" * 99 + "n" + ")" * 99 + " > 1"),
    ),
    Trial("Nesting by derived values", "100 levels", derived_chain),
    Trial("PDDL nesting", "100 levels", nested_pddl),
    Trial("Terms in a chain", "3,000", lambda: domain(goal=" + ".join(["n"] * 3001) + " > 0")),
    Trial("Files", "100 files", included_files),
    Trial("Ground actions", "5,000,000", ground_actions),
    Trial("Cases of a quantifier", "5,000,000", quantifier_cases),
    Trial("A numerator", str(MOST), lambda: domain(init={"n": MOST + 1})),
    Trial("A denominator", "64-bit", lambda: domain(init={"n": 1e-19})),
    Trial(
        "A number that a step makes", "64-bit", lambda: domain(init={"n": MOST}, goal="n % 2 == 0")
    ),
    Trial(
        "A step's cost",
        "1,000,000,000,000",
        lambda: domain(actions={"up": {"effect": "n += 1", "cost": 10**12 + 1}}),
    ),
    Trial(
        "A step's cost, from the state",
        "1,000,000,000,000",
        lambda: domain(actions={"up": {"effect": "n += 1", "cost": f"n + {10**12}"}}),
    ),
    Trial("Workbook bytes", "256 MiB", lambda: workbook(" " * 2**20, 256)),
    Trial(
        "Workbook cells",
        "5,000,000",
        lambda: workbook(f"<row>{'<c><v>1</v></c>' * 10}</row>", 500_100),
    ),
    Trial(
        "Operations",
        "200,000",
        lambda: shop(
            orders=(f"{name},p,1" for name in names(20_001)),
            routings=(f"p,{n},m,1" for n in range(10)),
        ),
    ),
    Trial(
        "Operations in JSPLIB",
        "200,000",
        lambda: goap.load(write("a.jss", "20001 1\n" + ("0 1 " * 10 + "\n") * 20_001)),
    ),
    Trial("A time", "500,000,000", lambda: shop(orders=[f"A,p,1,{MINUTES + 1}"])),
    Trial("All the work", "500,000,000", lambda: shop(orders=[f"A,p,{MINUTES}", "B,p,1"])),
    Trial("A date", "30 years", lambda: shop(settings=[START], orders=["A,p,1,2058-01-01"])),
    Trial(
        "A schedule with shifts",
        "60 years",
        lambda: shop(
            settings=[START],
            orders=[f"A,p,{61 * 52 * 60}"],
            resources=["m,1,hour"],
            shifts=["hour,Mon,08:00,09:00"],
        ),
    ),
    Trial("A capacity", "1,000,000", lambda: shop(resources=["m,1000001"])),
    Trial(
        "A capacity with changeovers",
        "at most 100",
        lambda: shop(resources=["m,101"], changeovers=["m,*,*,5"]),
    ),
    Trial("Pairs of products", "25,000,000", product_pairs),
    Trial("A step's output", "1 MiB", step_output),
    Trial("A request's characters", "4,000", lambda: request("x" * 4001)),
    Trial("A request's clauses", "40 clauses", lambda: request("Never drain web1. " * 41)),
    Trial("Overlapping steps", "13", overlapping_steps),
    Trial("40 replicas", None, lambda: scaled("rolling_upgrade", 40)),
    Trial("40 replicas in PDDL", None, exported),
    Trial("30 refunds", None, lambda: scaled("refunds", 30)),
    Trial("50 batches", None, lambda: scaled("production_line", 50)),
    Trial("50 parcels, 60 places", None, deliveries),
    Trial("A table of 250,000 rows", None, long_table),
    Trial("800 orders in CSV", None, lambda: long_shop(as_workbook=False)),
    Trial("800 orders in a workbook", None, lambda: long_shop(as_workbook=True)),
]


def attempt(trial: Trial) -> None:
    """Prints the outcome, and exits with 0 if it is the right one."""
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    try:
        outcome = trial.attempt()
    except goap.InputError as error:
        outcome = error.reason
    if isinstance(outcome, goap.Result):
        is_right = trial.words is None and outcome.plan is not None and outcome.verified
        print(f"{outcome.status}, {len(outcome.plan or ()):,} steps")
    else:
        text = outcome.message if isinstance(outcome, goap.Failure) else str(outcome)
        is_right = trial.words is not None and trial.words in text
        print(text)
    sys.exit(not is_right)


def measure(number: int) -> tuple[bool, str, resource.struct_rusage]:
    command = [sys.executable, "-m", "benchmarks.limits", "--trial", str(number)]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process,
    ):
        assert process.stdout is not None
        lines = process.stdout.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
    return status == 0, lines[-1] if lines else "stopped at a cap", usage


def main(word: str = "") -> int:
    print("| trial | outcome | CPU seconds | peak MiB | said |\n" + "| --- " * 5 + "|")
    failures, total = 0, 0.0
    for number, trial in enumerate(TRIALS):
        if word.lower() in trial.name.lower():
            is_right, said, usage = measure(number)
            seconds = usage.ru_utime + usage.ru_stime
            failures, total = failures + (not is_right), total + seconds
            outcome = "FAILED" if not is_right else "refused" if trial.words else "solved"
            figures = f"{seconds:.1f} | {usage.ru_maxrss // 1024}"
            print(f"| {trial.name} | {outcome} | {figures} | {said[:140]} |", flush=True)
    print(f"\n{failures} failed, in {total:.0f} seconds of CPU")
    return bool(failures)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--trial"]:
        attempt(TRIALS[int(sys.argv[2])])
    sys.exit(main(*sys.argv[1:]))
