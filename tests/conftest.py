import asyncio
import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

seeded = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("quick", seeded, max_examples=20)
settings.register_profile("full", seeded, max_examples=150)
settings.register_profile("thorough", seeded, derandomize=False, max_examples=5000)
PROFILE = os.environ.get("HYPOTHESIS_PROFILE", "quick")
settings.load_profile(PROFILE)


def pytest_collection_finish():
    # Or each full collection of garbage walks every library that any test imports.
    gc.freeze()
    # Or litellm makes a loop here that it never closes, and a later test gets the warning.
    asyncio.set_event_loop(None)


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("GOAP_TEST_SLOW"):
        missing("set GOAP_TEST_SLOW=1 to run the notebooks and the other slow tests too")


@pytest.fixture(scope="session")
def corpus():
    """The folder of public tasks with known answers, which is not part of the project."""
    folder = os.environ.get("GOAP_CORPUS")
    if not folder:
        missing("set GOAP_CORPUS to a folder of competition tasks to run this test")
    return Path(folder)


def missing(reason):
    """Skip for want of something optional, except where the run promises to skip nothing."""
    if os.environ.get("GOAP_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)
