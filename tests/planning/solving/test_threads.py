import gc
import subprocess
import sys
import threading

import pytest

import goap
from goap.planning.solving.workers import SearchWorker
from tests.support.files import DATA, ROOT

ENDLESS, SHOP = DATA / "endless.yaml", ROOT / "domains" / "machine-shop"


@pytest.mark.parametrize("file", [ENDLESS, SHOP], ids=["domain", "shop"])
@pytest.mark.parametrize("refusal", ["", "threading.stack_size(2**46)"], ids=["late", "refused"])
def test_a_solve_outlives_the_main_thread_and_does_without_threads(file, refusal):
    code = f"""
import threading, goap
def work():
    threading.main_thread().join()
    {refusal}
    print(goap.solve(goap.load({str(file)!r}), memory_limit=9, threads=2, progress=stop).status)
def stop(progress):
    if progress.cost is not None and progress.expanded > 3000:
        raise KeyboardInterrupt
threading.Thread(target=work).start()
"""
    process = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (process.stdout, process.stderr) == ("feasible\n", "")


def test_a_limit_frees_the_searches_without_the_collector():
    problem = goap.load(ENDLESS)
    gc.collect()
    gc.disable()
    try:
        result = goap.solve(problem, memory_limit=10, heuristic="hmax", threads=2)
        for thread in threading.enumerate():
            if thread.name == "goap-search":
                thread.join()
        left = [thing for thing in gc.get_objects() if issubclass(type(thing), SearchWorker)]
    finally:
        gc.enable()
    assert (result.stats.stopped_by, result.cost, left) == ("memory", 1000, [])
