"""The `goap` command: parse arguments, call the library, show the result."""

import gc
import os
import sys
import time


def main() -> None:
    # Starting up counts against a time limit too.
    started = time.monotonic() - min(time.process_time(), 0.2)
    # Start-up is most of a small task's time. It needs no threads for linear algebra, no search of
    # every installed package for pydantic plugins, and no collecting of the modules it imports.
    # Users' handlers may want all three.
    if not {"run", "runs"} & set(sys.argv[1:2]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        gc.set_threshold(500_000)
    from goap.cli.planning import plan_at_once

    try:
        plan_at_once(sys.argv[1:], started)
        from goap.cli.commands import app

        app(prog_name="goap", obj=started)
    finally:
        gc.freeze()
