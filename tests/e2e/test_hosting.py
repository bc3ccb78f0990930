"""A command under an attached flowctl is its caller's child, as far as it can tell."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.home import BIN, ROOT, alive, step, until
from support.terminal import Terminal

AWAIT_GO = "until [ -e go ]; do sleep 0.02; done"
MIXED = "for n in $(seq 200); do echo $n; echo $n >&2; done"


def flow(home, *steps, **rest):
    steps = [{"run": each} if isinstance(each, str) else each for each in steps]
    return home.write("f.json", {"steps": steps, **rest})


def last_run_at_end(home):
    return home.json("wait", "last", code=None)


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_probe_finds_only_the_documented_differences(home, on_terminal):
    home.ctl("daemon", "start")
    probe = [sys.executable, "-S", str(ROOT / "tests/support/probe.py")]
    flow(home, {"run": [*probe, "run.json"]})
    home.write(
        "odd",
        f"""umask 027; ulimit -S -s 4096 -n 300; ulimit -t 900; trap '' HUP USR1; exec 7>seven
        echo 200 > /proc/self/oom_score_adj; export ODD=$'a\\nb'
        {' '.join(probe)} direct.json
        flowctl exec -- {' '.join(probe)} exec.json
        flowctl run -q f.json; true""",
    )
    apart = ["unshare", "-Uru"] if home.call("unshare", "-Uru", code=None).returncode == 0 else []
    caller = ["nice", "chrt", "-b", "0", "taskset", "-c", min(os.sched_getaffinity(0)), *apart]
    caller += ["setpriv", "--no-new-privs", "env", "--block-signal=USR2", "bash", "odd"]
    if on_terminal:
        with Terminal(home, *caller, columns=99) as terminal:
            assert terminal.finish() == 0
    else:
        home.call(*caller, start_new_session=True)

    direct = json.loads(home.read("direct.json"))
    assert direct["fd 7"].endswith("seven") and bool(direct["terminal"]) == on_terminal

    def differences(name):
        seen = json.loads(home.read(name))
        differing = {key for key in seen | direct if seen.get(key) != direct.get(key)}
        return {key for key in differing if not key.startswith("$FLOW_")}

    assert differences("exec.json") == set()
    assert differences("run.json") == ({"fd 0"} if on_terminal else {"group", "session"})


def test_the_environment_of_an_exec_never_reaches_the_daemon(home):
    io = Path(f"/proc/{home.json('daemon', 'start')['pid']}/io")

    def bytes_stored():
        return int(io.read_text().split("wchar: ")[1].split()[0])

    before = bytes_stored()
    large = {f"LARGE{n}": os.urandom(50_000).hex() for n in range(10)}
    assert home.ctl("exec", "printenv", "LARGE9", env=large).stdout.strip() == large["LARGE9"]
    assert bytes_stored() - before < 1_000_000


@pytest.mark.parametrize("how", ["exec -- bash job", "exec --log -- bash job", "run -q f.json"])
def test_streams_that_are_one_keep_their_order(home, how):
    home.write("job", MIXED)
    flow(home, MIXED)
    expected = home.sh("bash job 2>&1").stdout
    assert home.sh(f"flowctl {how} 2>&1").stdout == expected
    assert home.ctl("logs", "last").stdout == expected


def test_a_reader_sets_the_pace_but_cannot_hold_up_a_deadline(home):
    assert home.sh("flowctl exec -- sh -c 'yes >&2' 2>&1 | head -n1", code=141).stdout == "y\n"
    unread = home.start("exec", "--log", "--timeout", "300ms", "yes")
    assert unread.wait() == 124
    assert len(home.ctl("logs", "last").stdout) < 1_000_000
    assert home.sh("flowctl exec --log -- seq 200000 | cksum").stdout == (
        home.sh("seq 200000 | cksum").stdout
    )
    assert "No space" in home.sh("flowctl exec --log -- echo >/dev/full", code=74).stderr


def test_a_quiet_exec_says_nothing_when_a_retry_succeeds(home):
    job = "sh -c '[ $FLOW_ATTEMPT = 3 ] || { echo failed $FLOW_ATTEMPT >&2; exit 1; }' 2>&1"
    assert home.sh(f"flowctl exec -q --attempts 3 --backoff 0 {job}").stdout == ""
    assert home.sh(f"flowctl exec -q --attempts 2 --backoff 0 {job}", code=1).stdout == "failed 2\n"


def test_an_exec_takes_no_worker(home):
    home.serve("--workers", "1")
    home.detach(flow(home, AWAIT_GO))
    assert home.sh("flowctl exec -- seq 100000 | flowctl exec -- wc -l").stdout == "100000\n"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_an_execs_command_once_and_is_its_own_affair(home, send):
    script = """if True:
        import signal, sys
        numbers = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR2}
        signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
        print(flush=True)
        while (number := signal.sigwait(numbers)) != signal.SIGUSR2:
            print(number.name, flush=True)"""
    child = home.start("exec", sys.executable, "-Sc", script, start_new_session=True)
    child.stdout.readline()
    for number in (signal.SIGINT, signal.SIGTERM):
        send(child.pid, number)
        assert child.stdout.readline() == f"{number.name}\n"
    child.send_signal(signal.SIGUSR2)
    assert (child.stdout.read(), child.wait()) == ("", 0)


@pytest.mark.parametrize("daemon_too", [False, True])
def test_a_killed_exec_leaves_its_command_and_slot_and_starts_no_other(home, daemon_too):
    limited = ("exec", "--name", "job", "--max-concurrent", "1")
    script = f"echo $FLOW_ATTEMPT >> ledger; {AWAIT_GO}; exit 3"
    child = home.start(*limited, "--attempts", "3", "--backoff", "0", "sh", "-c", script)
    home.wait_file("ledger")
    child.kill()
    child.wait()
    if daemon_too:
        home.kill_daemon()
    home.ctl(*limited, "true", code=75)
    home.write("go", "")
    assert "code 3" in last_run_at_end(home)["error"]["message"]
    assert home.read("ledger") == "1\n"


def test_a_command_that_hides_from_its_killed_supervisor_is_ended_before_the_slot_is_free(home):
    child = home.start("exec", "env", "-i", "sh", "-c", "echo $$ $PPID; exec sleep 600")
    command, supervisor = map(int, child.stdout.readline().split())
    until(lambda: "S (sleeping)" in Path(f"/proc/{supervisor}/status").read_text())
    os.kill(supervisor, signal.SIGKILL)
    assert child.wait() == 1 and not alive(command)


def test_a_killed_process_group_frees_the_slot_once_all_its_processes_have_gone(home):
    script = "setsid sh -c 'echo $$ >&2; exec sleep 600' & wait"
    child = home.start("exec", "--attempts", "3", "sh", "-c", script, start_new_session=True)
    escaped = int(child.stderr.readline())
    os.killpg(child.pid, signal.SIGKILL)
    assert last_run_at_end(home)["status"] == "FAILED" and not alive(escaped)


def test_a_new_daemon_can_cancel_a_command_in_another_pid_namespace(home):
    apart = ("unshare", "-Urpf", "--mount-proc")
    if home.call(*apart, "true", code=None).returncode != 0:
        pytest.skip("needs user namespaces")
    home.ctl("daemon", "start")
    child = home.spawn(*apart, BIN / "flowctl", "exec", "sh", "-c", "echo; sleep 600")
    child.stdout.readline()
    home.ctl("daemon", "restart")
    home.ctl("cancel", "last")
    assert child.wait() == 130


def test_a_caller_that_cannot_start_its_command_keeps_no_slot(home):
    limited = ("exec", "--name", "job", "--max-concurrent", "1", "--wait-for-slot", "true")
    home.ctl(*limited)
    codes = {
        home.call("prlimit", f"--nofile={files}", BIN / "flowctl", *limited, code=None).returncode
        for files in range(8, 18)
    }
    assert len(codes) > 1
    home.ctl(*limited)


@pytest.mark.parametrize("daemon_too", [False, True])
@pytest.mark.parametrize("waits", [f"echo $$ > up; {AWAIT_GO}", {"approval": {"message": "?"}}])
def test_a_run_ends_with_its_caller_and_cleans_up(home, waits, daemon_too):
    clean_up = [{"run": "echo $FLOW_STATUS > cleaned"}]
    child = home.start("run", flow(home, waits, "touch deployed", **{"finally": clean_up}))
    until(lambda: home.read("up") or home.json("runs", "--status", "WAITING_APPROVAL"))
    if daemon_too:
        child.send_signal(signal.SIGSTOP)
        home.kill_daemon()
    child.kill()
    run = last_run_at_end(home)
    assert run["status"] == "CANCELLED" and "has gone" in run["notices"][0]
    assert home.read("cleaned") == "CANCELLED\n" and not (home.work / "deployed").exists()


def test_a_run_with_a_key_outlives_its_caller(home):
    child = home.start("run", flow(home, f"echo > up; {AWAIT_GO}", "true"), "--idempotency-key=k")
    home.wait_file("up")
    child.kill()
    home.write("go", "")
    assert last_run_at_end(home)["status"] == "SUCCEEDED"


def test_a_stopped_caller_holds_up_nobody_and_its_run_can_be_cancelled(home):
    wide = {"for_each": list(range(20)), "max_parallel": 20, "run": "sleep 600"}
    child = home.start("run", flow(home, f"echo > up; {AWAIT_GO}", wide))
    home.wait_file("up")
    run = home.json("show", "last")["id"]
    child.send_signal(signal.SIGSTOP)
    home.write("go", "")
    until(lambda: step(home.json("show", run), "step2")["status"] == "RUNNING")
    home.ctl("exec", "true")
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")
    child.send_signal(signal.SIGCONT)
    assert child.wait() == 130


def test_a_run_within_a_step_leaves_no_process_behind(home):
    home.write("inner.json", {"steps": [{"for_each": [1, 2, 3], "run": "true"}]})
    run = home.json("run", flow(home, "flowctl run inner.json; flowctl exec true"))
    assert run["notices"] == []


def test_deadlines_and_adopted_cancels_work_without_pidfd(home):
    refuse = ["strace", "-f", "-o/dev/null", "-epidfd_open", "-einject=pidfd_open:error=ENOSYS"]
    if home.sh(f"{' '.join(refuse)} true", code=None).returncode != 0:
        pytest.skip("needs strace")
    home.env["ASAN_OPTIONS"] = "detect_leaks=0"  # That check cannot work under strace.
    script = "setsid sleep 600 & echo $! > up; wait"
    home.ctl("daemon", "start")
    home.call(*refuse, BIN / "flowctl", "exec", "--timeout=1s", "sh", "-c", script, code=124)
    assert not alive(int(home.read("up")))
    home.write("up", "")
    run = home.detach(flow(home, script))
    escaped = int(home.wait_file("up"))
    home.kill_daemon()
    home.spawn(*refuse, BIN / "flowd", stderr=subprocess.DEVNULL)
    until(home.daemon_pid, "flowd")
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")
    assert not alive(escaped)
