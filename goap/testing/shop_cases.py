"""Reads a file of claims about a shop."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

from goap.api.loading import load
from goap.api.solving import solve
from goap.core.errors import InputError
from goap.core.limits import MAX_YAML_BYTES
from goap.core.numbers import Exact, format_number
from goap.core.result import Progress
from goap.io.documents.nodes import (
    Node,
    Pairs,
    Scalar,
    amount_of,
    items_of,
    name_of,
    pairs_of,
    path_of,
    truth_of,
)
from goap.io.documents.parsing import parse_document
from goap.io.text import PathLike, read_text
from goap.planning.explain.probing import Prober
from goap.planning.formats.domain.claims import condition_of, property_section
from goap.planning.formats.domain.documents import (
    ShopScenarioSection,
    ShopTestsSection,
    check_version,
)
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model.problem import Problem
from goap.scheduling.formats.requests import read_change, with_changes
from goap.scheduling.model.shop import Shop
from goap.testing import schedules
from goap.testing.cases import Case
from goap.testing.outcomes import Outcome
from goap.testing.scenarios import judge_cost, judge_solvable
from goap.testing.varying import read_shop_ranges

IN_A_FOLDER = "tests.yaml"


def shop_tests_in(path: PathLike) -> Pairs | None:
    """If this is such a file, or a shop's folder that has one."""
    file = Path(path) / IN_A_FOLDER if os.path.isdir(path) else Path(path)  # noqa: PTH112
    if file.suffix.lower() not in (".yaml", ".yml", ".json") or not os.path.isfile(file):  # noqa: PTH113
        return None
    root = parse_document(read_text(file, MAX_YAML_BYTES), os.fspath(file))
    is_meant = isinstance(root, Pairs) and ("shop" in root.by_key or file != Path(path))
    return root if is_meant and isinstance(root, Pairs) else None


def shop_cases(root: Pairs, seed: int) -> list[Case]:
    check_version(root)
    section = ShopTestsSection.read(root, "a shop's tests")
    shop = load(path_of(section.shop))
    if isinstance(shop, Problem):
        raise InputError("this is a domain; its tests stand in its own file", section.shop.place)
    ranges = read_shop_ranges(pairs_of(section.ranges))
    scope = Scope(Vocabulary.of(schedules.as_state(shop)))
    cases = [_scenario(shop, *pair) for pair in pairs_of(section.scenarios)]
    for key, node in pairs_of(section.properties):
        claim = property_section(key, node)
        judge: schedules.Judge = schedules.has_a_schedule
        if claim.always:
            judge = partial(schedules.breaks, condition_of(claim.always, scope))
        elif not claim.no_dead_ends:
            raise InputError("a shop's property is a condition, or `no_dead_ends`", key.place)
        attempt = partial(schedules.hold, shop, judge, ranges, seed=seed)
        cases.append(Case("property", key.text, key.place, attempt))
    return cases


def _scenario(shop: Shop, key: Scalar, node: Node) -> Case:
    section, changes = ShopScenarioSection.read(node, f"scenario {key.text!r}"), []
    for name in section.given:
        if getattr(section, name) is None:
            raise InputError(f"the `{name}` of {key.text!r} is empty", key.place)
    for item in items_of(section.changes):
        try:
            changes.append(read_change(shop, name_of(item, "a statement")))
        except InputError as error:
            raise InputError(error.reason, item.place) from None
    solvable = truth_of(section.solvable) if section.solvable else True
    cost = amount_of(section.cost) if section.cost else None
    most = amount_of(section.at_most) if section.at_most else None
    if sum([not solvable, cost is not None, most is not None]) > 1:
        raise InputError("give one of `solvable: false`, `cost` and `at_most`", key.place)
    attempt = partial(_play, with_changes(shop, changes), solvable, cost, most)
    return Case("scenario", key.text, key.place, attempt)


def _play(
    shop: Shop, solvable: bool, cost: Exact | None, most: Exact | None, prober: Prober
) -> Outcome:
    is_enough = False

    def stop_when_enough(progress: Progress) -> None:
        nonlocal is_enough
        is_met = most is not None and progress.cost is not None and progress.cost <= most
        if is_met and not is_enough:
            is_enough = True
            raise KeyboardInterrupt

    mode = "fast" if cost is None and most is None else "auto"
    result = solve(shop, mode, time_limit=prober.left, progress=stop_when_enough)  # type: ignore[arg-type]
    if result.stats.stopped_by == "interrupt" and not is_enough:
        raise KeyboardInterrupt
    outcome = judge_solvable(result, solvable)
    if outcome and cost is not None:
        return judge_cost(result, cost)
    if not outcome or most is None or result.exact_cost is None:
        return outcome
    if result.exact_cost <= most:
        return Outcome("passed", f"a schedule costs at most {format_number(most)}")
    if (result.lower_bound or 0) > most:
        return Outcome("failed", f"no schedule costs less than {result.lower_bound}")
    return Outcome("undecided", f"the best schedule found in the time costs {result.cost}")
