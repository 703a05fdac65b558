"""The `goap` command: parse arguments, call the library, show the result."""

import gc
import os


def main() -> None:
    # Start-up is most of a small task's time. It needs no threads for linear algebra, no search of
    # every installed package for pydantic plugins, and no collecting of the modules it imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.set_threshold(500_000)
    from goap.cli.commands import app

    try:
        app(prog_name="goap")
    finally:
        gc.freeze()
