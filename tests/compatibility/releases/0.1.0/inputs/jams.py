"""The handler of a shop's run. The second step of order B fails once, for no known reason."""

from pathlib import Path


def process(job, step, machine):
    if (job, step) == ("B", "20") and not Path("jammed").exists():
        Path("jammed").touch()
        raise RuntimeError("jam")
