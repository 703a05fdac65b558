"""The command on a real pseudo-terminal."""

import json
import os
import pty
import select
import signal
import subprocess

from tests.support.files import COMMAND, DATA, ROOT


def read_until(terminal, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    return seen


def test_ctrl_c_under_the_live_line_answers_with_the_best_so_far():
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, "plan", DATA / "endless.yaml", "--json", "--time-limit", "120"],
        stdout=subprocess.PIPE,
        stderr=theirs,
        cwd=ROOT,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "200"},
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        assert b"lower bound" in read_until(ours, b"best 1000, lower bound")
        process.send_signal(signal.SIGINT)
        answer = json.loads(process.communicate(timeout=60)[0])
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert (process.returncode, answer["status"], answer["cost"]) == (0, "feasible", 1000)
    assert answer["stats"]["stopped_by"] == "interrupt"
    assert 0 < answer["lower_bound"] < 1000
