import pytest

import goap
from tests.support.files import ROLLOUT
from tests.support.model_server import ModelServer


@pytest.fixture(autouse=True)
def no_model_by_default(monkeypatch):
    for name in "GOAP_MODEL", "GOAP_API_BASE", "GOAP_API_KEY", "GOAP_CACHE", "OPENAI_API_KEY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def rollout():
    return goap.load(ROLLOUT)
