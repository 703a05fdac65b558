import subprocess
import sys

RUN = """
import atexit, sys, goap.cli
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
goap.cli.main()
"""


def test_a_plain_plan_imports_nothing_that_it_does_not_use():
    command = [sys.executable, "-c", RUN, "plan", "domains/rolling-upgrade.yaml", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(done.stderr.split())
    assert "goap.planning.solving.solver" in imported
    assert not imported & {"typer", "rich", "goap.views.saving", "goap.scheduling.validate"}
    assert "goap.scheduling.model.shop" not in imported
