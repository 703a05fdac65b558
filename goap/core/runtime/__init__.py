"""What all compiled code shares: the meter that enforces limits, memory, queues and threads."""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from goap.core.errors import GoapError

if not any((Path(__file__).parent / f"meter{suffix}").exists() for suffix in EXTENSION_SUFFIXES):
    raise GoapError(
        f"the compiled core in {Path(__file__).parents[2]} is not built for this Python; "
        "run `pip install .` or `make build` in the checkout"
    )
