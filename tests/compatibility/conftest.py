import json

import pytest

from tests.compatibility import usage

collect_ignore = ["releases"]


@pytest.fixture(params=usage.RELEASES, ids=lambda release: release.name)
def release(request, tmp_path, monkeypatch):
    """The folder of a release's record. The test runs in a copy of its inputs."""
    usage.copy_inputs(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYPOTHESIS_STORAGE_DIRECTORY", str(tmp_path))
    for name in "GOAP_STORE", "GOAP_MODEL", "REFUNDS_LEDGER":
        monkeypatch.delenv(name, raising=False)
    return request.param


@pytest.fixture
def recorded(release):
    return lambda name: json.loads((release / f"{name}.json").read_text("utf-8"))
