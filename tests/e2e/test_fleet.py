"""`exec --server`: the command runs on the runner, and the server holds its slot."""

import contextlib
import os
import signal
import socket

from support.home import BIN, alive, until
from support.network import PORT, Network
from support.server import Server
from support.tls import start_nginx

GATE = "until [ -e go ]; do sleep 0.02; done"
# Only KILL ends it, and it records every moment that it runs.
STUBBORN = 'trap "" TERM; echo $$ >$0.pid; while :; do echo $FLOW_FENCE >>$0; sleep 0.01; done'
BRIEF = "echo $FLOW_FENCE >>$0; sleep 0.05; echo $FLOW_FENCE >>$0"


def runner_env(home, server):
    home.env["TMPDIR"] = str(home.work)
    return {"FLOW_SERVER": server.url, "FLOW_TOKEN": server.token("run"), "RUNNER_KEY": "s3cret"}


def lock(name, *more):
    return ["exec", "--name", name, "--max-concurrent", "1", "--wait-for-slot", *more, "--"]


def process_name(pid):
    with contextlib.suppress(OSError), open(f"/proc/{pid}/comm") as name:
        return name.read().strip()


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())


def test_the_command_runs_here_and_only_its_result_goes_to_the_server(home):
    server = Server(home)
    env = runner_env(home, server)
    script = 'cat; echo "$RUNNER_KEY" >&2; echo $FLOW_FENCE >>fences; exit 3'
    done = home.ctl(*lock("x"), "sh", "-c", script, env=env, input="piped", code=3)
    assert (done.stdout, done.stderr) == ("piped", "s3cret\n")
    run = home.json("show", "last")
    assert (run["status"], run["host"]) == ("FAILED", socket.gethostname())
    assert run["steps"][0]["attempts"][0]["exit_code"] == 3
    assert home.ctl("logs", "last").stdout == ""
    assert not [word for word in (b"s3cret", b"RUNNER_KEY") if word in stored_bytes(home)]
    assert "runner" in home.ctl("retry", run["id"], code=2).stderr

    again = "seq 20000; echo $FLOW_FENCE >>fences; [ $FLOW_ATTEMPT = 2 ]"
    home.ctl(*lock("x", "--log", "--attempts", "2", "--backoff", "0"), "sh", "-c", again, env=env)
    assert home.ctl("logs", "last").stdout.split().count("20000") == 2
    first, second, third = map(int, home.read("fences").split())
    assert first < second < third
    home.ctl(*lock("x", "--timeout", "50ms"), "sleep", "60", env=env, code=124)
    until(lambda: not list(home.work.glob("flowctl-*")), "the runner's own files to go")


def test_pins_pools_policies_and_cancel_reach_a_runner(home):
    server = Server(home)
    env = runner_env(home, server)
    home.ctl("pool", "set", "db", "1")
    holder = home.start(*lock("x", "--pool", "db"), "sh", "-c", "echo >in; sleep 60", env=env)
    home.wait_file("in")
    home.ctl("limits", "exec:x", "--max-concurrent", "1")
    home.ctl("exec", "--name", "x", "--max-concurrent", "0", "--", "true", env=env, code=75)
    pooled = home.start("exec", "--pool", "db", "--", "true", env=env)
    assert "pool db" in pooled.stderr.readline()
    older = home.start(*lock("x", "--on-limit", "latest"), "true", env=env)
    assert "waiting for a slot" in older.stderr.readline()
    newer = home.start(*lock("x"), "true", env=env)
    assert older.wait() == 75

    (lease,) = home.http("GET", "/v1/leases")[1]["leases"]
    end = {"holder": "a guess", "ending": "exited"}
    assert server.http(env["FLOW_TOKEN"], "POST", f"/v1/leases/{lease['id']}/end", end)[0] == 404
    home.ctl("cancel", lease["run_id"])
    assert (holder.wait(), pooled.wait(), newer.wait()) == (130, 0, 0)


def test_a_killed_caller_leaves_its_command_its_slot(home):
    env = runner_env(home, Server(home))
    script = f"echo in >>ran; {GATE}; echo out >>ran; exit 1"
    caller = home.start(
        *lock("x", "--attempts", "2", "--backoff", "0"), "sh", "-c", script, env=env
    )
    home.wait_file("ran")
    caller.kill()
    second = home.start(*lock("x"), "sh", "-c", "echo second >>ran", env=env)
    assert "waiting for a slot" in second.stderr.readline()
    home.write("go", "")
    assert (second.wait(), home.read("ran").split()) == (0, ["in", "out", "second"])


def test_the_last_of_flowctls_processes_ends_the_commands_children(home):
    env = runner_env(home, Server(home))
    script = "sleep 60 & echo $PPID $! >pids; wait"
    caller = home.start(*lock("x"), "sh", "-c", script, env=env)
    supervisor, child = map(int, home.wait_file("pids").split())
    (renewer,) = [p for p in home.processes() if process_name(p) == "flow-lease"]
    os.kill(renewer, signal.SIGSTOP)
    os.kill(supervisor, signal.SIGKILL)
    os.kill(renewer, signal.SIGKILL)
    assert caller.wait() == 69
    assert not alive(child) and not list(home.work.glob("flowctl-*"))


def test_a_proxys_idle_timeout_costs_no_waiter_its_place(home):
    server = Server(home)
    env = runner_env(home, server)
    proxied = {"FLOW_SERVER": start_nginx(home, server, "1500ms"), "SSL_CERT_FILE": "cert.pem"}
    holder = home.start(*lock("x"), "sh", "-c", f"echo >in; {GATE}", env=env)
    home.wait_file("in")
    waiter = home.start(*lock("x", "--lease", "2s"), "true", env={**env, **proxied})
    assert "waiting for a slot" in waiter.stderr.readline()
    place = home.json("queue")[0]["id"]
    # It joins later, so by the time that it gives up, the proxy's timeout has passed.
    home.ctl("exec", "--name", "x", "--wait-for-slot=1700ms", "--", "true", code=75)
    assert [request["id"] for request in home.json("queue")] == [place]
    home.write("go", "")
    assert (holder.wait(), waiter.wait()) == (0, 0), waiter.stderr.read()


class Fleet(Network):
    def __init__(self, home):
        super().__init__(home)
        self.serve()
        self.token = home.json("token", "create", "--scope", "run")["token"]

    def serve(self):
        self.daemon = self.home.spawn(*self.server, BIN / "flowd", "--listen", f"0.0.0.0:{PORT}")
        until(lambda: self.home.daemon_pid() == self.daemon.pid, "flowd")

    def exec(self, runner, name, script, *flags):
        env = {"FLOW_SERVER": runner.url, "FLOW_TOKEN": self.token, "TMPDIR": self.home.work}
        command = [BIN / "flowctl", *lock(name, *flags), "sh", "-c", script, name]
        return self.home.spawn(*runner.enter, *command, env=env)

    def flowctl_processes(self, runner):
        """All that flowctl has on that runner, and none of the command's own."""
        found = []
        for pid in self.home.processes():
            try:
                program = os.path.basename(os.readlink(f"/proc/{pid}/exe"))
                here = os.path.samefile(f"/proc/{pid}/ns/net", f"/proc/{runner.enter[-1]}/ns/net")
            except OSError:
                continue
            if here and program.startswith("flowctl"):
                found.append(pid)
        assert found
        return found


def test_no_fault_of_a_runner_lets_two_commands_overlap(home):
    fleet = Fleet(home)
    healthy = fleet.add_runner()
    runners = {fault: fleet.add_runner() for fault in ("cut", "frozen", "killed")}
    victims = {f: fleet.exec(runner, f, STUBBORN, "--lease", "2s") for f, runner in runners.items()}
    for fault in runners:
        home.wait_file(fault)
    heirs = [fleet.exec(healthy, fault, BRIEF) for fault in runners]
    runners["cut"].cut()
    frozen = fleet.flowctl_processes(runners["frozen"])
    for pid in frozen:
        os.kill(pid, signal.SIGSTOP)
    for pid in fleet.flowctl_processes(runners["killed"]):
        os.kill(pid, signal.SIGKILL)

    assert [heir.wait() for heir in heirs] == [0, 0, 0]
    for fault in runners:
        fences = [int(fence) for fence in home.read(fault).split()]
        assert fences == sorted(fences) and len(set(fences)) == 2, fault
        assert not alive(int(home.read(f"{fault}.pid")))
    assert "lease" in victims["cut"].communicate()[1]
    assert victims["cut"].returncode == 69
    failed = home.json("runs", "--status", "FAILED")
    assert [run["error"]["type"] for run in failed] == ["AttemptLostError"] * 3


def test_a_killed_server_disturbs_neither_the_holder_nor_the_line(home):
    fleet = Fleet(home)
    one, other = fleet.add_runner(), fleet.add_runner()
    holder = fleet.exec(one, "x", f"echo in >>x; {GATE}; echo out >>x", "--lease", "3s")
    home.wait_file("x")
    waiter = fleet.exec(other, "x", "echo next >>x")
    assert "waiting for a slot" in waiter.stderr.readline()
    home.kill_daemon()
    fleet.serve()
    until(lambda: home.http("GET", "/v1/leases")[1]["leases"][0]["renewed_at"], "a renewal")
    home.write("go", "")
    assert (holder.wait(), waiter.wait()) == (0, 0), waiter.stderr.read()
    assert home.read("x").split() == ["in", "out", "next"]
