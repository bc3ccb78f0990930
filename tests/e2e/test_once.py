"""`flowctl once`: checkpoints in shell scripts."""

import contextlib
import os
import random
import signal
import sqlite3
from pathlib import Path

from support.home import alive, until


def counted(name, then=""):
    """A command that adds a line to the file `ran` each time."""
    return ["--", "sh", "-c", f"echo {name} >> $HOME/work/ran; {then}"]


def waiting_for_locks():
    return {
        line.split()[5] for line in Path("/proc/locks").read_text().splitlines() if "->" in line
    }


def test_a_success_is_repeated_exactly_and_a_failure_is_not(home):
    odd = counted("a", r"printf 'x\0\377\n::add-mask::y\nz'; echo no >&2; test -e ok")
    assert home.ctl("once", "a/b", *odd, text=False, code=1).stderr == b"no\n"
    home.write("ok", "")
    for stderr in (b"no\n", b""):
        done = home.ctl("once", "a/b", *odd, text=False)
        assert (done.stdout, done.stderr) == (b"x\0\377\n::add-mask::y\nz", stderr)
    assert home.read("ran") == "a\na\n"
    assert "another command" in home.ctl("once", "a/b", "--", "true", code=2).stderr
    home.ctl("once", "--forget", "a/b")
    assert home.ctl("once", "a/b", "--", "cat", input="in").stdout == "in"
    assert "not on PATH" in home.ctl("once", "k", "--", "no-such-program", code=127).stderr
    inner = 'test -e deep || { touch deep; flowctl once k -- sh -c "$0" "$0"; }'
    assert "itself" in home.ctl("once", "k", "--", "sh", "-c", inner, inner, code=2).stderr
    large = home.ctl("once", "k", "--", "head", "-c", "8388609", "/dev/zero")
    assert len(large.stdout) == 8388609 and "not stored" in large.stderr
    assert home.json("runs") == [] and list((home.path / "checkpoints").iterdir()) == []


def test_a_key_lasts_for_its_checkout_and_its_time(home):
    home.sh("git init -q a; git init -q b; mkdir a/sub")
    for folder, options in [("a", []), ("a/sub", []), ("b", []), ("b", ["--org", "other"])]:
        home.ctl("once", "k", *options, *counted("k"), cwd=home.work / folder)
    assert home.read("ran") == "k\n" * 3
    home.ctl("once", "short", "--for", "1ms", *counted("s"))
    until(lambda: home.ctl("once", "short", *counted("s")) and home.read("ran").endswith("s\ns\n"))


def test_callers_together_run_it_once_even_if_the_first_is_killed(home):
    command = counted("x", "echo $$ >> pids; until test -e go; do sleep 0.01; done; echo $$")
    first = home.start("once", "k", *command)
    orphan = home.wait_file("pids")
    first.kill()
    callers = [home.start("once", "k", *command) for _ in range(6)]
    until(
        lambda: waiting_for_locks() >= {str(caller.pid) for caller in callers},
        "the callers to wait",
    )
    assert alive(orphan) and home.read("ran") == "x\n"
    home.write("go", "")
    assert {caller.communicate()[0] for caller in callers} == {home.read("pids").split()[1] + "\n"}
    assert home.read("ran") == "x\nx\n"


def test_a_command_that_was_told_to_stop_runs_again(home):
    command = counted("x", "trap 'exit 0' TERM; echo > up; until test -e go; do sleep 0.01; done")
    caller = home.start("once", "k", *command)
    home.wait_file("up")
    caller.terminate()
    assert caller.wait() == 130
    home.write("go", "")
    home.ctl("once", "k", *command)
    assert home.read("ran") == "x\nx\n"


def test_in_a_step_a_key_lasts_for_attempts_and_retries(home):
    home.write(
        "f.yaml",
        """\
        secrets: [TOKEN]
        retry: {attempts: 2, backoff_seconds: 0}
        steps:
          - name: each
            for_each: [a, b]
            max_parallel: 1
            run: |
              got=$(flowctl once k-$TOKEN -- sh -c 'echo $FLOW_STEP $FLOW_ITEM >>ran; echo $TOKEN')
              test "$got" = "$TOKEN" -a -e ok
        """,
    )
    env = {"TOKEN": "hunter2hunter2"}
    first = home.json("run", "f.yaml", env=env, code=1)
    home.ctl("retry", "last", env=env, code=1)
    home.write("ok", "")
    retry = home.json("retry", "last", env=env)
    assert home.read("ran") == "each a\neach b\n"
    listed = [(one["key"], one["step"]) for one in retry["checkpoints"]]
    assert listed == [("k-***", "each[0]"), ("k-***", "each[1]")]
    assert "k-***" in home.ctl("show", first["id"]).stdout
    home.ctl("run", "f.yaml", env=env)
    assert home.read("ran") == "each a\neach b\n" * 2
    assert not any(b"hunter2" in file.read_bytes() for file in home.path.glob("flowd.db*"))
    home.ctl("prune", "--older-than", "0")
    with contextlib.closing(sqlite3.connect(home.path / "flowd.db")) as db:
        assert db.execute("SELECT count(*) FROM checkpoints").fetchall() == [(0,)]


def test_exec_resumes_a_script_where_it_failed(home):
    script = "flowctl once a -- sh -c 'echo a >> ran; echo out'; test $FLOW_ATTEMPT = 3"
    done = home.ctl("exec", "--attempts", "3", "--backoff", "0", "--", "sh", "-ec", script)
    assert (done.stdout, home.read("ran")) == ("out\n", "a\n")


def test_a_script_that_is_killed_with_the_daemon_repeats_nothing_stored(home):
    script = """
        for n in $(seq 12); do
          said=$(flowctl once "k$n" -- sh -c 'echo "ran $0 $$" >> journal; echo $$' "$n")
          echo "stored $n $said" >> journal
        done
        """
    seed = random.randrange(1 << 32)
    dice = random.Random(seed)
    for _ in range(5):
        home.ctl("runs")
        daemon, lines = home.daemon_pid(), home.read("journal").count("ran") + dice.randint(1, 2)
        shell = home.spawn("bash", "-ec", script, start_new_session=True)
        until(lambda: home.read("journal").count("ran") >= lines or shell.poll() is not None)
        os.kill(daemon, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    home.sh(script)
    stored = {}
    for word, key, pid in map(str.split, home.read("journal").splitlines()):
        assert word == "stored" or key not in stored, f"{key} ran again, with seed {seed}"
        assert word == "ran" or stored.setdefault(key, pid) == pid
    assert len(stored) == 12
