"""Sizes past which input is refused. `docs/reference/limits.md` states them for users."""

MAX_FILE_BYTES = 64 * 2**20
"""Any one file that is read."""

MAX_YAML_BYTES = 8 * 2**20
"""A YAML or JSON domain file; larger tables belong in CSV."""

MAX_YAML_NODES = 1_000_000
"""Values in a YAML or JSON file, once its aliases are expanded."""

MAX_NESTING = 100
"""Levels of a document or an expression, counting the derived values that it reads."""

MAX_INCLUDES = 100
"""Files in one problem."""

MAX_GROUND_SIZE = 5_000_000
"""Ground actions and facts together; and, apart from them, expression nodes."""

MAX_MAGNITUDE = 2**63 - 1
"""The numerator and the denominator of a number in the state."""

MAX_STEP_COST = 10**12
"""One step's cost, which leaves the search's 64-bit sums room for long plans."""

MAX_PREFERENCES = 2_000
"""In a PDDL goal, counting each object of a `forall`. Their compilation is quadratic."""

MAX_TIME = 10**9
"""A duration or a time in a domain. The search adds them up in millionths, in 64 bits."""

MAX_OPERATIONS = 200_000
"""Operations in a shop, counting each alternative machine."""

MAX_SHOP_MINUTES = 500_000_000
"""Any time, and all of a shop's work and waits end to end: the search adds them in 32 bits."""

MAX_CALENDAR_YEARS = 60
"""How far from its start a dated shop may reach."""

MAX_CHANGEOVER_CELLS = 25_000_000
"""Pairs of products, summed over the machines that have changeovers."""

MAX_CAPACITY = 1_000_000
MAX_UNITS = 100
"""The capacity of a machine that has changeovers, or that works in batches."""

MAX_GROUP_CHOICES = 1_000
"""Ways to fill one row's machine and crew from the members of groups."""

MAX_TRANSFER_LOTS = 2_000_000
"""In a shop, counting them for each alternative at either end."""

MAX_WORKBOOK_BYTES = 256 * 2**20
"""Unpacked."""

MAX_WORKBOOK_CELLS = 5_000_000
"""In one sheet."""
MAX_UNKNOWN_ENTRIES = 100_000
