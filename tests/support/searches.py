"""Runs one method of local search alone, and holds what it finds against the checker."""

from random import Random
from unittest.mock import patch

import goap
from goap.api import rescheduling
from goap.core.runtime.meter import Meter
from goap.scheduling.construct.dispatch import DispatchRules
from goap.scheduling.construct.semi_active import SemiActiveDecoder
from goap.scheduling.construct.serial_sgs import SerialSGS
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.encoding.problem_data import ProblemData
from goap.scheduling.local_search.worker import Start, Worker
from goap.scheduling.validate.schedule import check_schedule
from tests.support.random_plants import plant_writer, with_materials_by_mode


class Bench:
    def __init__(self, shop):
        self.shop, self.encoded = shop, next(encodings(shop))
        self.task, network = self.encoded.task, self.encoded.network
        self.is_searchable = self.task.operations and not self.encoded.is_evidently_impossible
        if self.is_searchable:
            self.data, self.rules = (
                ProblemData(self.task, network),
                DispatchRules(self.task, network),
            )

    def decode(self, order, choices=(), fills_gaps=False):
        decoder = (SerialSGS if fills_gaps else SemiActiveDecoder)(self.data, Meter(60))
        decoder.decode(order, list(choices))
        return decoder.solution

    def run(self, *stages, work=200_000, seed=1):
        """Returns the result. If that is a list, it has been decoded afresh to the same."""
        worker = Worker(self.data, self.rules, Meter(60), seed)
        worker.begin(stages, Start(self.decode(self.rules.by_due_date, fills_gaps=True)), work)
        worker.run(2**60, 2**60)
        result = worker.result
        if result.order is not None and result.solution.is_feasible:
            again = self.decode(result.order, result.choices, result.fills_gaps)
            assert again.columns() == result.solution.columns()
        return result

    def levels(self, solution):
        """By the checker, which must agree with the search. `None` if it breaks a rule."""
        if not solution.is_feasible:
            return None
        levels = check_schedule(self.shop, self.encoded.slots(*solution.columns())).levels
        assert levels[0] == self.encoded.cost(solution.levels[0])
        return levels

    def random_list(self, random):
        keys = [random.random() for _ in self.task.operations]
        for earlier, later, _ in sorted(self.task.precedences):
            keys[later] = max(keys[later], keys[earlier])
        choices = [
            (random.choice([-1, random.randrange(row.first_mode, row.end_mode)]), False, 0, 0)
            for row in self.task.operations
        ]
        return sorted(range(len(keys)), key=keys.__getitem__), choices


def random_plant(seed, operations):
    """One in three is as it stands after a breakdown, with a schedule under way."""
    writer, random = plant_writer(seed, operations), Random(seed)
    if seed % 7 == 0:
        return with_materials_by_mode(writer.built, random)
    first = seed % 3 == 0 and goap.solve(writer.built, "fast", threads=1, max_expansions=500)
    if not first:
        return writer.built
    now = random.randint(0, 7)
    writer.builder.downtime(random.choice(writer.machines), writer.time(now), writer.time(now + 3))
    options = {"freeze": seed % 4, "move_cost": random.choice([None, 0]), "max_expansions": 0}
    try:
        with patch.object(rescheduling, "solve", wraps=goap.solve) as solve:
            goap.reschedule(writer.builder.build(), first.plan, writer.time(now), **options)
    except goap.InputError:
        return writer.built
    return solve.call_args.args[0]
