"""Two small web services to have an incident with: python estate.py FOLDER

Each keeps its release, its spool and its log in a folder of its own, and answers on a port of
loopback. `checkout` starts on a release that crashes, and `search` with its spool over its quota.
"""

import json
import sqlite3
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def fault(folder: Path) -> str | None:
    settings = json.loads((folder / "settings.json").read_text())
    if settings["release"] == "2.0":
        return "ImportError in release 2.0, deployed just now"
    if sum(file.stat().st_size for file in (folder / "spool").iterdir()) > settings["quota"]:
        return "OSError: no space left on device"
    return None


class Health(BaseHTTPRequestHandler):
    def __init__(self, folder: Path, *arguments: object) -> None:
        self.folder = folder
        super().__init__(*arguments)

    def do_GET(self) -> None:
        self.send_response(503 if fault(self.folder) else 200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        with (self.folder / "log").open("a") as log:
            print(fault(self.folder) or "ok", file=log)


def start(root: Path) -> list[ThreadingHTTPServer]:
    servers = []
    with closing(sqlite3.connect(root / "alerts.db")) as alerts, alerts:
        alerts.execute("CREATE TABLE alerts (service, critical)")
        for name, release, quota in ("checkout", "2.0", 9000), ("search", "1.4", 1000):
            folder = root / name
            (folder / "spool").mkdir(parents=True)
            (folder / "spool" / "index.tmp").write_bytes(bytes(2000))
            server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Health, folder))
            settings = {"release": release, "quota": quota, "port": server.server_port}
            (folder / "settings.json").write_text(json.dumps(settings))
            (folder / "log").write_text(f"{fault(folder)}\n")
            alerts.execute("INSERT INTO alerts VALUES (?, ?)", (name, name == "checkout"))
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            servers.append(server)
    return servers


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    start(Path(sys.argv[1]))
    threading.Event().wait()
