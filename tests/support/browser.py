"""Opens a page in a real browser."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

from tests.conftest import missing

HOSTILE = '<img src=x onerror="document.title=1">'


def seen_in(page, probe):
    """What a script, added to the page, puts in `document.body.dataset.seen` as JSON."""
    assert not re.search(r"https?:|\ssrc=\"(?!data:)|<link", page.read_text())
    page.write_text(page.read_text() + probe)
    return json.loads(unescape(re.search(r'data-seen="([^"]*)"', _open(page, "--dump-dom"))[1]))


def print_to_pdf(page):
    pdf = page.with_suffix(".pdf")
    _open(page, "--no-pdf-header-footer", f"--print-to-pdf={pdf}")
    return pdf


def _open(page, *actions):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        missing("install Chromium to run this test")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        f"--user-data-dir={page.parent / 'data'}",
    ]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    return subprocess.check_output([browser, *flags, *actions, page.as_uri()], timeout=120).decode()
