"""kill -9, a reboot and an upgrade, under running steps. stress/kills.py has the long form."""

import contextlib
import os
import shutil
import signal
import sqlite3

from stress.kills import Siege, kill_and_await
from support.home import BIN, step, until

HELD = """
    retry: {attempts: 2, backoff_seconds: [0]}
    run_limits: {max_concurrent_runs: 1}
    steps:
      - {name: before, run: echo before >> ledger}
      - name: held
        run: |
          echo "held $FLOW_ATTEMPT" | tee -a ledger
          until [ -e go ]; do sleep 0.02; done
          echo done
      - {name: after, run: echo after >> ledger}
"""


def test_killing_the_daemon_under_load_loses_and_repeats_nothing(home):
    assert Siege(home).run(kills=25)["daemons killed"] == 25


def test_killing_supervisors_and_clients_too_never_overlaps_a_step(home):
    assert Siege(home, everything=True).run(kills=15)["supervisors killed"] == 15


def test_a_silent_step_under_a_frozen_supervisor_is_not_taken_for_dead(home):
    script = "echo $PPID >> ledger; until [ -e go ]; do sleep 0.02; done"
    run = home.detach(home.write("silent.json", {"steps": [{"run": script}]}))
    supervisor = int(home.wait_file("ledger"))
    os.kill(supervisor, signal.SIGSTOP)
    home.kill_daemon()
    home.ctl("run", home.write("other.json", {"steps": [{"run": "true"}]}))
    assert home.json("show", run)["status"] == "RUNNING"
    os.kill(supervisor, signal.SIGCONT)
    home.write("go", "")
    assert len(step(home.json("wait", run), "step1")["attempts"]) == 1
    assert home.read("ledger") == f"{supervisor}\n"


def test_a_reboot_loses_only_the_attempt_that_was_running(home):
    waiting = home.detach(home.write("wait.yaml", "steps: [{approval: {message: ok}}]"))
    run = home.detach(home.write("held.yaml", HELD))
    until(lambda: "held 1" in home.read("ledger"))
    home.kill_daemon()
    while pids := home.processes():
        for pid in pids:
            kill_and_await(pid)
    with contextlib.closing(sqlite3.connect(home.path / "flowd.db")) as db, db:
        db.execute("UPDATE attempts SET boot_id = 'earlier' WHERE boot_id <> ''")
        db.execute("UPDATE time_anchor SET boot_id = 'earlier'")
    # What had not reached the disk is gone, so nothing shows that the attempt ever began.
    (attempt_file,) = [path for path in home.path.rglob(f"{run}-*") if not path.suffix]
    attempt_file.write_bytes(b"")

    home.ctl("run", "held.yaml", code=75)
    home.write("go", "")
    lost, second = step(home.json("wait", run), "held")["attempts"]
    assert lost["error"]["type"] == "AttemptLostError" and "restarted" in lost["error"]["message"]
    assert second["status"] == "SUCCEEDED"
    assert home.read("ledger").splitlines() == ["before", "held 1", "held 2", "after"]
    home.ctl("approve", waiting)
    home.ctl("wait", waiting)


def test_the_programs_can_be_replaced_under_a_running_step(home):
    installed = home.work / "bin"
    installed.mkdir()

    def install():
        for program in ("flowd", "flowctl"):
            os.replace(shutil.copy(BIN / program, installed / "new"), installed / program)

    install()
    flowctl = installed / "flowctl"
    client = home.spawn(flowctl, "run", home.write("held.yaml", HELD))
    until(lambda: "held 1" in home.read("ledger"))
    old_daemon = home.daemon_pid()
    install()
    assert home.call(flowctl, "exec", "--", "echo", "still").stdout == "still\n"
    home.call(flowctl, "daemon", "restart")
    assert home.daemon_pid() != old_daemon
    install()
    home.kill_daemon()  # The client, whose own file has gone, must start the next.
    home.write("go", "")
    out, err = client.communicate()
    assert (client.returncode, out) == (0, "held 1\ndone\n"), err
    assert home.read("ledger").splitlines() == ["before", "held 1", "after"]
