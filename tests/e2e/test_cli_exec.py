"""`flowctl exec` is as transparent as flock, and adds only what its flags ask for."""

import hashlib
import json
import os
import socket
import subprocess

import pytest
from support.home import alive, until

RETRIES = ("--attempts", "3", "--backoff", "0")
THIRD_TIME = 'test "$FLOW_ATTEMPT" = 3'


def test_arguments_directory_and_environment_are_exact(home):
    words = [b"", b"a b", b"[a,b]", b"${{ run.id }}", b"$(touch x)", b"\xff\n", b"--json", b"--"]
    done = home.ctl("exec", "--", "printf", r"%s\0", *words, text=False)
    assert (done.stdout.split(b"\0")[:-1], done.stderr) == (words, b"")
    script = 'mkdir sub; cd sub; umask 027; X=1 flowctl exec sh -c "pwd; umask; printenv X"'
    assert home.sh(script).stdout.split() == [str(home.work / "sub"), "0027", "1"]


@pytest.mark.parametrize(
    "command, code, said",
    [
        (["sh", "-c", "exit 7"], 7, ""),
        (["sh", "-c", "kill -9 $$"], 137, ""),
        (["no-such-program"], 127, "no-such-program"),
        (["/dev/null"], 126, "/dev/null"),
        (["--timeout", "100ms", "sleep", "600"], 124, "timed out (--timeout 100ms)"),
    ],
)
def test_the_exit_code_is_the_commands(home, command, code, said):
    done = home.ctl("exec", *command, code=code)
    assert said in done.stderr and bool(said) == bool(done.stderr)
    assert len(home.json("show", "last")["steps"][0]["attempts"]) == 1


def test_the_command_gets_the_callers_own_descriptors(home):
    home.write("in", "data\n")
    home.sh("flowctl exec -- readlink /proc/self/fd/0 /proc/self/fd/1 <in >out")
    assert home.read("out").split() == [str(home.work / "in"), str(home.work / "out")]
    assert home.sh("flowctl exec -- yes | head -n1", code=141).stdout == "y\n"
    assert home.sh("flowctl exec --log -- yes | head -n1", code=141).stdout == "y\n"


def test_only_stderr_is_stored_unless_asked(home):
    command = ("--", "sh", "-c", "echo out; echo err >&2")
    for flags, stored in [((), ""), (("--log",), "out\n"), (("--idempotency-key", "k"), "out\n")]:
        done = home.ctl("exec", *flags, *command)
        assert (done.stdout, done.stderr) == ("out\n", "err\n")
        logs = home.ctl("logs", "last")
        assert (logs.stdout, logs.stderr) == (stored, "err\n")
    assert home.ctl("exec", "--idempotency-key", "k", *command).stdout == "out\n"
    assert len(home.json("runs")) == 3
    run = home.ctl("exec", "--detach", *command).stdout.strip()
    assert home.ctl("logs", run, "--follow").stdout == "out\n"
    done = home.ctl("exec", "--json", *command)
    assert json.loads(done.stdout)["flow"] == "exec:sh" and "out\n" in done.stderr


@pytest.mark.parametrize("flags", ["", " ".join(RETRIES)])
def test_a_loop_keeps_the_input_that_the_command_did_not_read(home, flags):
    script = f"""
        seq 4 | while read -r n; do
          flowctl exec {flags} -- true
          flowctl exec {flags} -- sh -c 'read -r m; echo "$0 $m"' "$n"
        done"""
    assert home.sh(script).stdout == "1 2\n3 4\n"


@pytest.mark.parametrize("source", ["cat in | {}", "{} <in", "cat in | {} --log"])
def test_each_attempt_reads_from_the_start_and_only_the_last_is_heard(home, source):
    data = os.urandom(3_000_000)
    (home.work / "in").write_bytes(data)
    home.write("job", f"head -c $((FLOW_ATTEMPT ** 2 * 400000)) | sha256sum; {THIRD_TIME}")
    done = home.sh(source.format("flowctl exec " + " ".join(RETRIES)) + " -- bash job")
    assert done.stdout == hashlib.sha256(data).hexdigest() + "  -\n"
    assert "attempt 3 of 3" in done.stderr


def test_a_socket_is_replayed_too(home):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"x" * 10_000)
        ours.shutdown(socket.SHUT_WR)
        done = home.ctl("exec", *RETRIES, "sh", "-c", f"wc -c; {THIRD_TIME}", stdin=theirs)
    assert done.stdout == "10000\n"


def test_input_that_cannot_be_kept_never_passes_for_whole(home):
    home.ctl("daemon", "start")
    script = """
        trap '' XFSZ; ulimit -f 100
        head -c 1000000 /dev/zero | flowctl exec --attempts 2 -- sh -c 'cat >/dev/null; touch done'
    """
    assert "$TMPDIR" in home.sh(script, code=1).stderr
    assert not (home.work / "done").exists()


def test_a_killed_caller_does_not_cut_replayed_input_short(home):
    job = ("sh", "-c", "cat >copy; echo whole >done")
    child = home.start("exec", *RETRIES, *job, stdin=subprocess.PIPE)
    child.stdin.write("first\n")
    child.stdin.flush()
    home.wait_file("copy")
    child.kill()
    child.wait()
    child.stdin.write("x" * 200_000)
    child.stdin.close()
    home.wait_file("done")
    assert home.read("copy") == "first\n" + "x" * 200_000


def test_input_keeps_flowing_while_the_daemon_is_down(home):
    job = ("sh", "-c", "echo >up; cat >copy; cat copy")
    child = home.start("exec", *RETRIES, *job, stdin=subprocess.PIPE)
    home.wait_file("up")
    home.ctl("daemon", "stop")
    child.stdin.write("line\n")
    child.stdin.flush()
    assert home.wait_file("copy") == "line"
    home.ctl("daemon", "start")
    assert (child.communicate()[0], child.returncode) == ("line\n", 0)


def test_an_interrupt_ends_the_command_and_its_output_is_not_lost(home):
    child = home.start("exec", *RETRIES, "sh", "-c", "echo held; echo up >&2; exec sleep 600")
    assert child.stderr.readline() == "up\n"
    child.terminate()
    assert (child.stdout.read(), child.wait()) == ("held\n", 143)
    [run] = home.json("runs")
    assert run["status"] == "CANCELLED"
    assert len(home.json("show", run["id"])["steps"][0]["attempts"]) == 1


def test_a_cancel_from_elsewhere_is_told(home):
    child = home.start("exec", "sh", "-c", "echo up; sleep 600")
    child.stdout.readline()
    home.ctl("cancel", "last")
    assert child.wait() == 130 and "was cancelled" in child.stderr.read()


def test_held_output_survives_the_daemons_death(home):
    job = f'echo "$FLOW_ATTEMPT"; {THIRD_TIME} && echo up >&2 && cat >/dev/null && echo end'
    child = home.start("exec", *RETRIES, "--log", "sh", "-c", job, stdin=subprocess.PIPE)
    assert "up\n" in iter(child.stderr.readline, "")
    home.kill_daemon()
    assert (child.communicate()[0], child.returncode) == ("3\nend\n", 0)


def test_a_failed_command_can_be_retried_in_its_directory(home):
    home.ctl("exec", "cat", "late.txt", "-", code=1)
    home.write("late.txt", "here\n")
    run = home.json("show", "last")["id"]
    assert home.ctl("retry", run, cwd="/", input="again\n").stdout == "here\nagain\n"
    assert "empty stdin" not in home.ctl("show", "last").stdout
    assert "empty stdin" in home.ctl("retry", run, "--detach").stderr
    assert "empty stdin" in home.sh("flowctl exec --detach cat <late.txt").stderr


def test_leftovers_are_spared_but_not_after_a_timeout(home):
    spawn = "sleep 600 >/dev/null 2>&1 & echo $!"
    assert alive(int(home.ctl("exec", "sh", "-c", spawn).stdout))
    child = home.start("exec", "--timeout", "1s", "sh", "-c", f"{spawn}; wait")
    pid = int(child.stdout.readline())
    assert child.wait() == 124
    until(lambda: not alive(pid))


def test_calls_with_one_name_share_a_limit_and_a_version(home):
    limited = ("exec", "--name", "job", "--max-runs", "2", "--window", "1d", "--")
    home.ctl(*limited, "true")
    home.ctl(*limited, "false", code=1)
    assert "2 run(s) per 86400 seconds" in home.ctl(*limited, "true", code=75).stderr
    assert len(home.json("versions", "exec:job")) == 1


def test_a_bad_name_is_refused_with_no_word_of_a_file(home):
    refusal = home.ctl("exec", "--name", "a/b", "true", code=2).stderr
    assert refusal.startswith("flowctl: a flow's name cannot hold /")


@pytest.mark.parametrize(
    "flags, said",
    [
        (["--max-concurrent", "1"], "needs --name"),
        (["--name", "x", "--window", "1h"], "needs --max-runs"),
        (["--timeout", "5min"], "ms, s, m, h and d"),
        (["--attempts", "0"], "1 or more"),
        (["--attempts", "2", "--backoff", "1s,,2s"], "--backoff"),
        (["--server", "http://127.0.0.1:1", "--detach"], "renew"),
        (["--lease", "5s"], "needs --server"),
    ],
)
def test_bad_flags_are_refused_before_anything_starts(home, flags, said):
    assert said in home.ctl("exec", *flags, "--", "true", code=2).stderr
    assert not home.path.exists()
