import pytest

import goap


@pytest.fixture
def folder_of(tmp_path):
    """Writes tables, as text or bytes, into a new folder."""

    def write(**tables):
        folder = tmp_path / str(len(list(tmp_path.iterdir()))) / "shop"
        folder.mkdir(parents=True)
        for name, content in tables.items():
            data = content if isinstance(content, bytes) else content.encode()
            (folder / f"{name}.csv").write_bytes(data)
        return folder

    return write


@pytest.fixture
def minutes_of():
    """How long the one step of a shop takes."""

    def minutes(shop):
        (row,) = goap.solve(shop, "fast", threads=1).rows()
        return row["minutes"]

    return minutes
