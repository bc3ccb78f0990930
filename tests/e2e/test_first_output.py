"""A step's output reaches its caller while the step still runs."""

import os
import signal
from pathlib import Path

from support.home import until


def test_output_written_before_the_daemon_hears_from_a_new_supervisor_is_relayed(home):
    daemon = home.serve()
    (launcher,) = map(
        int, Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text().split()
    )
    os.kill(launcher, signal.SIGSTOP)
    script = "echo early; sleep 0.1; echo > printed; sleep 600"
    client = home.start("run", home.write("early.json", {"steps": [{"run": script}]}), "--quiet")
    until(lambda: home.json("runs", "--status", "RUNNING"), "the run")
    home.ctl("secret", "set", "ANY", input="x")  # Its reply follows the hand-over of the step.
    daemon.send_signal(signal.SIGSTOP)
    os.kill(launcher, signal.SIGCONT)
    home.wait_file("printed")
    daemon.send_signal(signal.SIGCONT)
    assert client.stdout.readline() == "early\n"
