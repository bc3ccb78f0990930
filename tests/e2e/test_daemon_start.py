"""How the daemon starts, stops and is replaced."""

import fcntl
import json
import os
import re
import shutil
import signal
import stat
from pathlib import Path

import pytest

from support.home import BIN, ROOT, alive, stopped, until

GATED = {"steps": [{"run": "echo before; until [ -e go ]; do sleep 0.02; done; echo after"}]}


def start_gated_run(home):
    client = home.start("run", home.write("gated.json", GATED), "--quiet")
    assert client.stdout.readline() == "before\n"
    return client


def finish_gated_run(home, client):
    home.write("go", "")
    assert client.stdout.read() == "after\n"
    assert client.wait() == 0


def starts(home):
    return [line for line in home.log() if line["event"] == "daemon_started"]


def configure(home, text, encoding="utf-8"):
    home.path.mkdir(mode=0o700, exist_ok=True)
    (home.path / "flowd.toml").write_bytes(text.encode(encoding))


def copy_at_version(home, program, version):
    """The program as another release would build it: only the version's text differs."""
    own = home.json("--version")["version"].encode()
    copy = home.work / version / program
    copy.parent.mkdir(exist_ok=True)
    text = (BIN / program).read_bytes()
    copy.write_bytes(text.replace(own + b"\0", version.encode() + b"\0"))
    copy.chmod(0o755)
    return copy


def test_many_first_callers_share_one_daemon(home):
    home.write("one.json", {"steps": [{"run": ["true"]}]})
    callers = [home.start("run", "one.json") for _ in range(32)]
    assert [caller.wait() for caller in callers] == [0] * 32
    assert len(starts(home)) == 1
    assert stat.S_IMODE(home.path.stat().st_mode) == 0o700


def test_status_starts_nothing_and_a_dead_daemons_socket_is_harmless(home):
    assert "No daemon is running" in home.ctl("daemon", "status", code=69).stderr
    assert home.json("daemon", "stop")["stopped"] is False
    assert not home.path.exists()
    first = home.json("daemon", "start")
    assert (first["home"], first["runs_in_flight"]) == (str(home.path), 0)
    assert first["disk_bytes"] > 0
    home.kill_daemon()
    assert (home.path / "flowd.sock").exists()
    home.ctl("daemon", "status", code=69)
    assert home.json("daemon", "start")["pid"] != first["pid"]


def test_the_daemon_keeps_nothing_of_its_first_caller(home):
    home.sh("trap '' HUP; umask 0; ulimit -St 600; CI_MARK=1 flock held flowctl flows | cat")
    with open(home.work / "held") as held:
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
    pid = home.daemon_pid()
    process = Path(f"/proc/{pid}")
    assert (process / "environ").read_text() == f"FLOW_HOME={home.path}\0"
    assert os.readlink(process / "cwd") == "/"
    assert os.getsid(pid) != os.getsid(0)
    assert re.search(r"Max cpu time +unlimited", (process / "limits").read_text())
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    assert int(status["Umask"], 8) == 0o077
    assert not int(status["SigIgn"], 16) & 1 << (signal.SIGHUP - 1)


@pytest.mark.parametrize("confine", ["setpriv --no-new-privs", "prlimit --fsize=9000000 nice -n 5"])
def test_a_restricted_daemon_gives_way_to_a_freer_caller_and_harms_no_run(home, confine):
    # Root could lift the limits by itself.
    unprivileged = "setpriv --bounding-set=-sys_nice,-sys_resource" if os.geteuid() == 0 else ""
    confined = f"{confine} {unprivileged} taskset -c {min(os.sched_getaffinity(0))} flowctl"
    run = home.sh(f"{confined} run --detach {home.write('gated.json', GATED)}").stdout.strip()
    home.sh(f"{confined} runs")
    assert len(starts(home)) == 1
    assert os.sched_getaffinity(home.daemon_pid()) >= os.sched_getaffinity(0)
    probe = "nice; ulimit -f; grep NoNewPrivs /proc/self/status"
    free = home.detach(home.write("probe.json", {"steps": [{"run": probe}]}))
    assert home.ctl("logs", free, "--follow").stdout == home.sh(probe).stdout
    home.sh(f"{confined} runs")
    assert len(starts(home)) == 2
    home.write("go", "")
    assert home.ctl("logs", run, "--follow").stdout == "before\nafter\n"


def test_a_user_manager_is_asked_for_the_unit_or_a_scope_and_may_fail(home):
    """Scripts stand in for systemd's two tools, and do what the unit and the scope would."""
    asked = f'#!/bin/sh\necho "${{0##*/}} $*" >> {home.work}/asked\n'
    tools = {
        "systemd-run": 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"',
        "systemctl": f"""[ ! -e {home.work}/broken ] || {{ echo no bus >&2; exit 1; }}
            export FLOW_HOME={home.path}
            {BIN}/flowctl daemon stop && {{ {BIN}/flowd 2>/dev/null & }}""",
    }
    for name, text in tools.items():
        (home.work / home.write(f"tools/{name}", asked + text)).chmod(0o755)
    home.write("runtime/systemd/private", "")
    home.env["XDG_RUNTIME_DIR"] = str(home.work / "runtime")
    home.env["PATH"] = f"{home.work}/tools:{home.env['PATH']}"

    def start():
        home.write("asked", "")
        status = home.json("daemon", "start")
        home.ctl("daemon", "stop")
        return status["on_demand"], home.read("asked")

    in_login_session = "/session-" in Path("/proc/self/cgroup").read_text()
    assert start()[1].startswith("systemd-run --user --scope") or in_login_session
    unit = home.json("daemon", "install")["unit"]
    assert start() == (False, f"systemctl --user --quiet start {unit}\n")
    home.write("broken", "")
    home.write("tools/systemd-run", asked + "echo no bus >&2; exit 1")
    assert start()[0] is True


@pytest.mark.parametrize("ending", ["true", "false"])
def test_a_daemon_that_a_step_started_outlives_that_step(home, ending):
    inner = {"FLOW_HOME": str(home.work / "inner")}
    script = f"FLOW_HOME=inner flowctl daemon start --json > inner.json; {ending}"
    home.ctl("run", home.write("outer.json", {"steps": [{"run": script}]}), "--no-retry", code=None)
    pid = json.loads(home.read("inner.json"))["pid"]
    assert home.json("daemon", "stop", env=inner)["pid"] == pid


@pytest.mark.parametrize(
    "text, message",
    [
        ("wrokers = 2", "flowd.toml:1:1: 'wrokers' is not a setting. Did you mean 'workers'?"),
        ("workers = 0", "'workers' takes a whole number from 1"),
        ("workers = [1, 2]", "'workers' takes one value"),
        ("workers = 1.5", "'workers' takes a whole number"),
        ("keep_days = 1\nkeep-days = 2", "is set twice"),
        ("\nworkers =", "flowd.toml:2:"),
        ("listen = '8080'", "give HOST:PORT"),
        ("trusted_proxy = 'nginx'", "takes an IP address"),
    ],
)
def test_a_daemon_that_cannot_start_tells_its_caller_why(home, text, message):
    configure(home, text)
    assert message in home.ctl("flows", code=69).stderr


def test_flags_override_the_file_and_a_restart_by_hand_keeps_them(home):
    configure(home, "\ufeff# Saved on Windows\r\nworkers = 3\r\nkeep_days = 5\r\n")
    daemon = home.serve("--workers", "010")
    status = home.json("daemon", "status")
    assert (status["workers"], status["on_demand"], status["listen"]) == (10, False, [])
    configure(home, "workers = 3\nlisten = ['127.0.0.1:0']", "utf-16")
    client = start_gated_run(home)
    status = home.json("daemon", "restart")
    assert (status["pid"], status["workers"], len(status["listen"])) == (daemon.pid, 10, 1)
    finish_gated_run(home, client)


def test_a_second_daemon_by_hand_names_the_first(home):
    pid = home.json("daemon", "start")["pid"]
    assert f"already running (pid {pid})" in home.call(BIN / "flowd", code=69).stderr
    assert "--help" in home.call(BIN / "flowd", "--wrokers=2", code=2).stderr
    assert home.daemon_pid() == pid


def test_a_waiting_client_does_not_undo_stop(home):
    client = start_gated_run(home)
    assert not alive(home.json("daemon", "stop")["pid"])
    assert "flowd was stopped" in client.stderr.readline()
    assert home.daemon_pid() is None
    home.ctl("daemon", "start")
    finish_gated_run(home, client)


def test_a_client_that_waits_out_a_stop_can_still_cancel(home):
    client = start_gated_run(home)
    home.ctl("daemon", "stop")
    assert "flowd was stopped" in client.stderr.readline()
    client.send_signal(signal.SIGINT)
    assert client.wait() == 130
    assert home.json("show", "last")["status"] == "CANCELLED"
    home.ctl("daemon", "stop")
    assert all(path.is_file() or path.is_dir() for path in home.path.iterdir())


def test_a_wait_for_a_slot_that_is_sent_again_makes_one_run(home):
    home.write("one.json", {**GATED, "run_limits": {"max_concurrent_runs": 1}})
    home.detach("one.json")
    queued = home.start("run", "one.json", "--wait-for-slot")
    assert "Run limit reached" in queued.stderr.readline()
    home.kill_daemon()
    home.write("go", "")
    assert (queued.stdout.read(), queued.wait()) == ("before\nafter\n", 0)
    assert len(home.json("runs")) == 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_a_daemon_by_hand_cleanly(home, number):
    daemon = home.serve()
    client = start_gated_run(home)
    daemon.send_signal(number)
    assert daemon.wait() == 0
    assert "flowd was stopped" in client.stderr.readline()
    home.serve()
    finish_gated_run(home, client)


def test_a_client_goes_on_through_a_kill_and_a_restart(home):
    client = start_gated_run(home)
    home.kill_daemon()
    second = until(home.daemon_pid, "the client to start a daemon")
    assert home.json("daemon", "restart")["pid"] != second
    finish_gated_run(home, client)
    assert len(home.json("runs")) == 1


@pytest.mark.parametrize("loss", ["rm", "mv", "overwrite"])
def test_a_daemon_makes_its_socket_again(home, loss):
    client = start_gated_run(home)
    pid, path = home.daemon_pid(), home.path / "flowd.sock"
    lose = {
        "rm": path.unlink,
        "mv": lambda: path.rename(home.work / "moved"),
        "overwrite": lambda: (home.work / home.write("plain", "")).rename(path),
    }[loss]
    lose()
    until(path.is_socket, "a socket that no client has asked for")
    for command in ("status", "start"):
        lose()
        assert home.json("daemon", command)["pid"] == pid
    finish_gated_run(home, client)
    lose()
    assert home.json("daemon", "stop")["pid"] == pid
    assert len(starts(home)) == 1


def test_a_daemon_that_cannot_make_its_socket_is_named_and_tries_again(home):
    pid, path = home.json("daemon", "start")["pid"], home.path / "flowd.sock"
    with stopped(pid):
        path.unlink()
        path.mkdir()
    assert f"flowd (pid {pid}) holds" in home.ctl("daemon", "status", code=69).stderr
    assert [line["event"] for line in home.log()].count("socket_lost") == 1
    path.rmdir()
    assert home.daemon_pid() == pid


def test_a_socket_that_was_made_again_goes_with_the_home(home):
    pid, path = home.json("daemon", "start")["pid"], home.path / "flowd.sock"
    path.unlink()
    until(path.exists, "the new socket")
    (home.path / "flowd.lock").unlink()
    until(lambda: not alive(pid), "the daemon's exit")
    assert not path.exists()


def test_deleting_the_home_ends_the_daemon_and_repeats_nothing(home):
    client = home.start("run", home.write("nap.json", {"steps": [{"sleep_seconds": 600}]}))
    until(lambda: home.json("runs"), "the run")
    pid = home.daemon_pid()
    shutil.rmtree(home.path)
    assert client.wait() == 69
    until(lambda: not alive(pid), "the daemon's exit")
    assert not home.path.exists()


def test_a_client_that_waits_out_a_stop_ends_when_the_home_goes(home):
    client = start_gated_run(home)
    home.ctl("daemon", "stop")
    assert "flowd was stopped" in client.stderr.readline()
    home.path.rename(home.work / "trash")
    assert client.wait() == 69
    assert "was deleted" in client.stderr.read() and not home.path.exists()


def test_a_home_of_any_length_works(home):
    home.env["FLOW_HOME"] = str(home.path / ("é" * 100) / ("deep " * 40))
    home.write("one.json", {"steps": [{"run": "echo ok"}]})
    assert home.ctl("run", "one.json").stdout == "ok\n"


def test_a_newer_flowctl_replaces_only_a_daemon_started_on_demand(home):
    newer = copy_at_version(home, "flowctl", "2.9.9")
    copy_at_version(home, "flowd", "2.9.9")
    client = start_gated_run(home)
    home.call(newer, "flows")
    home.ctl("flows")
    assert home.json("daemon", "status")["version"] == "2.9.9"
    finish_gated_run(home, client)
    assert len(starts(home)) == 2

    home.ctl("daemon", "stop")
    daemon = home.serve()
    home.call(newer, "flows")
    assert home.daemon_pid() == daemon.pid


def test_versions_that_cannot_talk_say_so_and_stop_still_works(home):
    other = copy_at_version(home, "flowctl", "9.0.0")
    assert "install the newer flowd" in home.call(other, "flows", code=69).stderr
    home.ctl("daemon", "stop")
    daemon = home.serve()
    assert "flowctl is version 9.0.0, but flowd is" in home.call(other, "flows", code=69).stderr
    home.call(other, "daemon", "stop")
    assert daemon.wait() == 0


def test_a_follower_that_stops_reading_delays_nobody(home):
    loud = {"run": "yes | head -c 8000000 || true; sleep 600", "timeout_seconds": 1}
    run = home.detach(home.write("loud.json", {"steps": [loud]}), "--no-retry")
    stalled = home.start("logs", run, "--follow")
    assert home.sh(f"flowctl logs {run} --follow | head -n1 || true").stdout == "y\n"
    assert home.wait_status(run, "FAILED")["error"]["type"] == "StepTimeoutError"
    home.ctl("run", home.write("one.json", {"steps": [{"run": ["true"]}]}))
    assert stalled.poll() is None


def test_install_writes_a_unit_that_spares_steps(home):
    home.env["FLOW_HOME"] = str(home.path / '100% "odd"')
    unit = Path(home.json("daemon", "install")["path"])
    assert unit.parent == Path(home.env["HOME"], ".config/systemd/user")
    lines = unit.read_text().splitlines()
    assert "KillMode=process" in lines
    assert f'ExecStart="{BIN}/flowd"' in lines
    assert f'Environment="FLOW_HOME={home.path}/100%% \\x22odd\\x22"' in lines


def test_the_manual_has_every_flag_with_its_default(home):
    shown = home.call(BIN / "flowd", "--help").stdout
    manual = home.call("man", "-l", ROOT / "man/flowd.1", env={"MANWIDTH": "400"}).stdout
    options = manual.partition("\nOPTIONS")[2].partition("\nENVIRONMENT\n")[0]

    def flags(text):
        entries = re.split(r"\n +(?:-h, *)?(?=--)", text)[1:]
        return {entry.split()[0]: re.findall(r"default:\s+(\d+)", entry) for entry in entries}

    assert flags(shown)["--workers"] == ["256"]
    assert flags(options) == flags(shown)
