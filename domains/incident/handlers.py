"""Handlers for the services of estate.py. A run's input `estate` is their folder."""

import json
import sqlite3
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import goap


def _settings(folder: Path, **changes: object) -> dict:
    settings = json.loads((folder / "settings.json").read_text()) | changes
    if changes:
        (folder / "settings.new").write_text(json.dumps(settings))
        (folder / "settings.new").replace(folder / "settings.json")
    return settings


@goap.sensor("healthy", settle=5, every=0.2)
def is_healthy(service: str, context: goap.Context) -> bool:
    port = _settings(Path(context.inputs["estate"], service))["port"]
    with closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200


@goap.handler(idempotent=True)
def read_alerts(estate: Path) -> list[dict]:
    with closing(sqlite3.connect(estate / "alerts.db")) as alerts:
        rows = alerts.execute("SELECT service, critical FROM alerts")
        return [{"service": name, "critical": bool(critical)} for name, critical in rows]


@goap.handler(idempotent=True)
def read_log(estate: Path, s: str) -> str:
    return (estate / s / "log").read_text()[-2000:]


def is_quoted(output: dict, read_log: str) -> bool | str:
    return output["evidence"] in read_log or "the evidence must be copied from the log"


@goap.handler(idempotent=True)
def clear_disk(estate: Path, s: str) -> None:
    if (estate / "legal-hold").exists():
        raise goap.BadArgumentsError(f"the files of {s} are under a legal hold")
    for file in (estate / s / "spool").iterdir():
        file.unlink()


@goap.handler(idempotent=True)
def roll_back(estate: Path, s: str, release: str) -> None:
    _settings(estate / s, release=release)


@goap.handler(idempotent=True)
def announce(estate: Path, word_notice: dict) -> None:
    (estate / "status.txt").write_text(word_notice["text"])


@goap.handler(idempotent=True)
def raise_quota(estate: Path, service: str, kilobytes: int) -> None:
    """Let a service keep more on its disk."""
    if service not in [folder.name for folder in estate.iterdir() if folder.is_dir()]:
        raise goap.BadArgumentsError(f"there is no service {service!r}")
    _settings(estate / service, quota=1000 * kilobytes)
