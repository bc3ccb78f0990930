"""A step's processes and output, through the real programs."""

import fcntl
import hashlib
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support.home import BIN, alive, step, until

AWAIT_GO = "until [ -e go ]; do sleep 0.01; done"
HIDE = """
    trap '' TERM
    sh -c 'echo $$ > deaf; exec sleep 600' &
    setsid sh -c 'echo $$ > detached; exec sleep 600' &
    (env -i setsid sh -c 'echo $$ > orphan; exec sleep 600' &)
"""
HIDDEN = ("deaf", "detached", "orphan")


def flow(home, *steps, name="f", **keys):
    steps = [{"run": each} if isinstance(each, str) else each for each in steps]
    return home.write(f"{name}.json", {"retry": {"attempts": 1}, "steps": steps, **keys})


def failure(home, *steps, **keys):
    return home.json("run", flow(home, *steps, **keys), code=1)["error"]


def proc(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def helpers(home, name):
    return [pid for pid in home.processes() if proc(pid, "comm") == f"{name}\n"]


@pytest.mark.parametrize("ending", ["timeout", "cancel"])
def test_the_whole_tree_ends_and_no_other_run(home, ending):
    other = home.detach(flow(home, f"echo $$ > bystander; {AWAIT_GO}", name="other"))
    timeout = 2 if ending == "timeout" else 0
    file = flow(home, HIDE + "sleep 600", step_timeout_seconds=timeout, kill_grace_seconds=0.1)
    run = home.detach(file)
    pids = [home.wait_file(name) for name in HIDDEN]
    if ending == "cancel":
        home.ctl("cancel", run)
    home.wait_status(run, "FAILED" if ending == "timeout" else "CANCELLED")
    assert not any(map(alive, pids))
    assert alive(home.wait_file("bystander"))
    home.write("go", "")
    home.ctl("wait", other)


def test_a_background_process_serves_later_steps_and_dies_with_the_run(home):
    done = home.ctl("run", flow(home, "sleep 600 & echo $! > pid", "kill -0 $(cat pid)"))
    pid = home.wait_file("pid")
    assert not alive(pid)
    assert f"sleep (pid {pid})" in done.stderr


def test_kept_processes_outlive_the_run_and_may_still_write(home):
    script = f"({AWAIT_GO}; head -c 1M /dev/zero; echo > survived) &"
    home.ctl("run", flow(home, {"run": script, "keep_processes": True}))
    home.kill_daemon()
    home.write("go", "")
    home.wait_file("survived")


def test_a_new_daemon_ends_what_an_earlier_step_left(home):
    run = home.detach(flow(home, "sleep 600 & echo $! > pid", f"echo > second; {AWAIT_GO}"))
    home.wait_file("second")
    home.kill_daemon()
    home.write("go", "")
    home.ctl("wait", run)
    assert not alive(home.wait_file("pid"))


def test_an_interrupt_reaches_the_step_once_and_its_trap_may_finish(home):
    script = f"""
        trap 'echo int >> got' INT
        trap 'echo term >> got' TERM
        echo > up
        until [ -e got ]; do sleep 0.01 || true; done
        {AWAIT_GO}; echo cleaned >> got"""
    client = home.start("run", flow(home, script), start_new_session=True)
    home.wait_file("up")
    os.killpg(client.pid, signal.SIGINT)
    home.wait_file("got")
    home.write("go", "")
    assert client.wait() == 130
    assert home.read("got") == "int\ncleaned\n"


def test_a_step_inherits_nothing_from_the_daemon(home):
    def spoil():
        for number in (signal.SIGPIPE, signal.SIGINT, signal.SIGCHLD, signal.SIGUSR1):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGALRM])

    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (777, 1024))

    with open(os.devnull) as stray:
        home.serve(preexec_fn=spoil, pass_fds=[stray.fileno()])
    signals = {"run": ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]}
    file = flow(home, signals, "ls /proc/$$/fd; ulimit -n")
    printed = home.ctl("run", file, preexec_fn=limit_files).stdout.split()
    assert printed == ["SigBlk:", "0" * 16, "SigIgn:", "0" * 16, "0", "1", "2", "777"]


def test_each_kind_of_failure_reads_differently(home):
    timeout = failure(home, "sleep 600", step_timeout_seconds=0.05)
    assert timeout["type"] == "StepTimeoutError"
    assert "50ms" in timeout["message"] and "step_timeout_seconds" in timeout["message"]
    assert "KILL" in failure(home, "kill -KILL $$")["message"]
    assert "not found" in failure(home, {"run": ["no-such-program"]})["message"]
    assert "pipefail" in failure(home, "yes | head -n1")["message"]
    assert failure(home, "yes", max_log_bytes=1000)["type"] == "LogLimitError"


@pytest.mark.parametrize("daemon_too", [False, True])
def test_a_step_never_runs_beside_its_own_retry(home, daemon_too):
    script = """
        exec 9> lock; flock --nonblock 9
        [ $FLOW_ATTEMPT = 1 ] || exit 0
        trap '' TERM; setsid sleep 600 &
        echo $PPID > supervisor; sleep 600"""
    retry = {"attempts": 2, "backoff_seconds": [0]}
    run = home.detach(flow(home, script, retry=retry, kill_grace_seconds=0.2))
    supervisor = int(home.wait_file("supervisor"))
    if daemon_too:
        home.kill_daemon()
    os.kill(supervisor, signal.SIGKILL)
    lost, _ = step(home.json("wait", run), "step1")["attempts"]
    assert lost["error"]["type"] == "AttemptLostError"


def test_a_pid_in_an_attempts_file_is_not_trusted(home):
    run = home.detach(flow(home, "echo $PPID $FLOW_ATTEMPT_ID > who; sleep 600"))
    supervisor, attempt = home.wait_file("who").split()
    home.kill_daemon()
    os.kill(int(supervisor), signal.SIGKILL)
    # As if the pid had been used again, long after the attempt began, by the leader of a session.
    heir = home.spawn("sleep", "600", start_new_session=True)
    with open(home.path / "attempts" / attempt, "r+b") as file:
        magic, (_, _, *rest) = file.readline(), file.readline().split(b",")
        file.seek(len(magic))
        file.write(b",".join([str(heir.pid).encode(), b"1", *rest]))
    assert home.json("wait", run, code=1)["error"]["type"] == "AttemptLostError"
    assert heir.poll() is None


@pytest.mark.parametrize("ending", ["timeout", "cancel"])
def test_a_stopped_supervisor_still_ends_its_run(home, ending):
    script = "kill -STOP $PPID; echo $$ > pid; exec sleep 600"
    run = home.detach(flow(home, script, step_timeout_seconds=1 if ending == "timeout" else 0))
    pid = home.wait_file("pid")
    if ending == "cancel":
        home.ctl("cancel", run)
    home.wait_status(run, "FAILED" if ending == "timeout" else "CANCELLED")
    assert not alive(pid)


def test_steps_wait_for_descriptors_and_the_daemon_still_answers(home):
    home.serve(
        "--workers=200", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
    )
    wide = {
        "for_each": list(range(150)),
        "max_parallel": 150,
        "run": "echo >> ran; flock -s gate true",
    }
    with open(home.work / "gate", "w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        run = home.detach(flow(home, wide))
        until(lambda: len(os.listdir(f"/proc/{home.daemon_pid()}/fd")) >= 108, "a shortage")
        assert home.json("show", run)["status"] == "RUNNING"
    home.ctl("wait", run)
    assert home.read("ran") == "\n" * 150


def test_killed_helpers_are_replaced(home):
    file = flow(home, "true")
    for _ in range(2):
        home.ctl("wait", home.detach(file))
        [launcher] = helpers(home, "flow-launcher")
        for pid in [launcher, *helpers(home, "flow-supervisor")]:
            os.kill(pid, signal.SIGKILL)
    home.ctl("wait", home.detach(file))


@pytest.mark.parametrize("daemon_too", [False, True])
def test_attempts_queued_at_a_killed_launcher_run_once(home, daemon_too):
    busy = home.detach(flow(home, f"echo > up; {AWAIT_GO}", name="busy"))
    home.wait_file("up")
    [launcher] = helpers(home, "flow-launcher")
    os.kill(launcher, signal.SIGSTOP)
    run = home.detach(flow(home, "echo >> ran"))
    until(lambda: list((home.path / "attempts").glob(f"{run}-*")), "the attempt's file")
    if daemon_too:
        home.kill_daemon()
    os.kill(launcher, signal.SIGKILL)
    home.ctl("wait", run)
    home.write("go", "")
    home.ctl("wait", busy)
    assert home.read("ran") == "\n"


def test_idle_supervisors_end_by_themselves_and_a_stop_leaves_no_helper(home):
    home.ctl("run", flow(home, {"for_each": list(range(40)), "max_parallel": 40, "run": "true"}))
    until(lambda: not helpers(home, "flow-supervisor"), "the pool to empty")
    home.ctl("run", flow(home, "true"))
    home.ctl("daemon", "stop")
    until(lambda: not home.processes(), "all helpers to end")


@pytest.mark.parametrize("ending", ["exit", "cancel", "lost"])
def test_a_daemon_that_a_step_started_outlives_the_step(home, ending):
    flow(home, f"echo $$ > inner; {AWAIT_GO}", name="inner")
    inner = {"FLOW_HOME": str(home.work / "inner-home")}
    script = f"""
        FLOW_HOME={inner["FLOW_HOME"]} flowctl run inner.json --detach > inner-run
        echo $PPID > supervisor; [ {ending} = exit ] || sleep 600"""
    run = home.detach(flow(home, script))
    try:
        supervisor, pid = int(home.wait_file("supervisor")), home.wait_file("inner")
        if ending == "cancel":
            home.ctl("cancel", run)
        elif ending == "lost":
            os.kill(supervisor, signal.SIGKILL)
        home.ctl("wait", run, code={"exit": 0, "cancel": 130, "lost": 1}[ending])
        assert alive(pid)
        home.ctl("daemon", "status", env=inner)
    finally:
        home.write("go", "")
        home.ctl("wait", home.wait_file("inner-run"), env=inner)
        home.ctl("daemon", "stop", env=inner)


def test_a_home_with_a_long_and_odd_path_runs_steps(home):
    home.env["FLOW_HOME"] = str(home.path.joinpath(*["a b+é.%j" * 20] * 10))
    script = 'cat "$FLOW_INPUT"; seq 20000; touch "$FLOW_SANDBOX_DIR/x"; sleep 600 & echo $! > pid'
    assert home.ctl("run", flow(home, script)).stdout.endswith("\n20000\n")
    home.kill_daemon()
    assert home.ctl("logs", "last").stdout.endswith("\n20000\n")
    assert not alive(home.wait_file("pid"))


def test_a_huge_binary_log_is_exact_in_flat_memory(home):
    block, copies = (b"\0\xff\r*" + bytes(range(11, 256))) * 4000, 201
    (home.work / "block").write_bytes(block)
    expected = hashlib.md5()
    for _ in range(copies):
        expected.update(block)
    script = f"for i in $(seq {copies}); do cat block; done; echo $PPID > supervisor; {AWAIT_GO}"
    home.ctl("run", flow(home, "true", name="warm"))

    def peak_kib(pid):
        return int(proc(pid, "status").partition("VmHWM:")[2].split()[0])

    before = peak_kib(home.daemon_pid())
    client = home.start("run", flow(home, script), "--json", stderr=subprocess.DEVNULL)
    assert peak_kib(home.wait_file("supervisor")) < before + 20_000
    home.write("go", "")
    assert '"SUCCEEDED"' in client.communicate()[0]
    logs = home.start("logs", "last", text=False)
    assert hashlib.file_digest(logs.stdout, "md5").digest() == expected.digest()
    assert peak_kib(home.daemon_pid()) < before + 100_000


def test_secrets_are_masked_and_nothing_of_the_caller_is_stored_in_clear(home):
    script = f"""
        printf %s "${{KEY:0:5}}"; sleep 0.05; echo "${{KEY:5}}"; echo "$KEY" >&2
        echo > up; {AWAIT_GO}
        head -c 100000 /dev/zero; printf 'key<<END\\n%s\\nEND\\n' "$KEY" > "$FLOW_OUTPUT"
    """
    env = {"KEY": "first-half\nsecond-half", "PLAIN": "a-callers-variable"}

    def leaks():
        pattern = "first-half|second-half|a-callers-variable"
        return home.call("grep", "-rlaE", "-Dskip", pattern, home.path, code=None).stdout

    run = home.detach(flow(home, script, secrets=["KEY"]), env=env)
    home.wait_file("up")
    assert leaks() == ""
    home.write("go", "")
    assert step(home.json("wait", run), "step1")["output"] == {"key": "***"}
    logs = home.ctl("logs", run)
    assert logs.stdout.rstrip("\0") == "***\n" and "***\n" in logs.stderr
    until(lambda: leaks() == "", "the result to leave the attempt's file")


def test_encoded_secrets_and_values_that_a_step_names_are_masked(home):
    script = """
        printf %s "$KEY" | base64; printf '%050d:%s' 0 "$KEY" | base64
        python3 -c 'import sys, urllib.parse as url; print(url.quote(sys.argv[1]))' "$KEY"
        python3 -c 'import json, sys; print(json.dumps(sys.argv[1]))' "$KEY"
        token=made-$RANDOM; echo "::add-mask::$token"; echo "$token" >&2
    """
    file = flow(home, script, secrets=["KEY"])
    done = home.ctl("run", "-q", file, env={"KEY": 'p@ss "word"/1'})
    assert done.stdout.split() == [
        "***",
        "MDAw" * 16 + "MDA6***",
        "***",
        '"***"',
        "::add-mask::***",
    ]
    assert done.stderr == "***\n"


def test_a_full_disk_fails_the_attempt_by_name_and_still_cancels(home):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if home.call(*own_mounts, "true", code=None).returncode != 0:
        pytest.skip("needs user namespaces")
    home.path.mkdir(0o700)
    (home.path / "attempts").mkdir()
    script = 'mount -t tmpfs -o size=256k none "$FLOW_HOME/attempts"; exec "$0"'
    home.spawn(*own_mounts, "sh", "-ec", script, BIN / "flowd", stdout=subprocess.DEVNULL)
    until(home.daemon_pid, "flowd")
    assert "No space left" in failure(home, "yes")["message"]
    run = home.detach(flow(home, 'yes > "$FLOW_OUTPUT" 2>&- || echo $$ > full; exec sleep 600'))
    pid = home.wait_file("full")
    assert "No space left" in failure(home, "true")["message"]
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")
    assert not alive(pid)
    home.ctl("run", flow(home, "echo healed"))
