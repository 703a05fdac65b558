"""How to add an optional part. goap is not on PyPI, so its name alone would find nothing."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

from goap.core.errors import InputError

_DISTRIBUTION = "goap-planner"


class MissingExtraError(InputError, ImportError):
    """An `ImportError` too, for code that tries an integration and can do without it."""


@contextmanager
def needing(extra: str, what: str) -> Iterator[None]:
    """Around the imports of an extra's packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] == "goap":
            raise
        raise MissingExtraError(
            f"{what} needs {error.name}, which is not installed; {how_to_add(extra)}"
        ) from None


def how_to_add(extra: str, anywhere: bool = False) -> str:
    """By the path or URL that this copy came from, where the installer recorded one (PEP 610).

    With `anywhere` it names nothing of this machine, for a page that may be passed on.
    """
    if anywhere:
        return f"in a checkout of goap, run: pip install '.[{extra}]'"
    from importlib.metadata import PackageNotFoundError, distribution
    from importlib.util import find_spec

    pip = f"{shlex.quote(sys.executable)} -m pip" if find_spec("pip") else "uv pip"
    try:
        record = json.loads(distribution(_DISTRIBUTION).read_text("direct_url.json") or "{}")
    except (PackageNotFoundError, ValueError):
        record = {}
    url = record.get("url", "")
    if control := record.get("vcs_info"):
        target = f"{_DISTRIBUTION}[{extra}] @ {control['vcs']}+{url}@{control['commit_id']}"
    elif url and not url.startswith("file:"):
        target = f"{_DISTRIBUTION}[{extra}] @ {url}"
    elif url and (path := Path(unquote(urlsplit(url).path))).exists():
        editable = "-e " if record.get("dir_info", {}).get("editable") else ""
        return f"run: {pip} install {editable}{shlex.quote(f'{path}[{extra}]')}"
    else:
        return how_to_add(extra, anywhere=True)
    return f"run: {pip} install {shlex.quote(target)}"
