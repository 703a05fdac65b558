"""Checks many random plants against exhaustive search, and counts what was claimed.

python -m tests.fuzzing.plants COUNT [FIRST_SEED]
"""

import sys
from collections import Counter
from itertools import count

from hypothesis.errors import UnsatisfiedAssumption

from tests.support.plant_claims import check_claims, check_rescheduling
from tests.support.random_plants import PLANT_RULES, plant_writer

MOST_WORK = 30_000


def main(wanted, first_seed=0):
    """A third have one rule alone, and one in five is also rescheduled after a breakdown."""
    outcomes, given_up = Counter(), 0
    for seed in count(first_seed):
        if outcomes.total() == wanted:
            break
        rule = PLANT_RULES[seed // 3 % len(PLANT_RULES)] if seed % 3 == 0 else None
        writer = plant_writer(seed, rule=rule)
        try:
            status = check_claims(writer.built, MOST_WORK).status
            if seed % 5 == 0:
                check_rescheduling(writer, seed, MOST_WORK)
            outcomes[status] += 1
        except UnsatisfiedAssumption:
            given_up += 1
        except Exception as error:
            error.add_note(f"The seed is {seed}.")
            raise
    print(f"{dict(outcomes)}; exhaustive search gave up on {given_up} more")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
