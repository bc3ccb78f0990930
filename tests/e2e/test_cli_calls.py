"""What flowctl does, and says, when the daemon stalls, refuses or breaks off."""

import contextlib
import http.client
import json
import os
import signal
import socket

import pytest
from support.home import stopped, until
from support.server import Server

TOUCH = {"name": "touch", "steps": [{"run": "echo ran >> ran"}]}
ADMITTED = {"event": "run", "run": {"id": "r1", "flow": "f", "status": "RUNNING"}}
ENDED = {"event": "end", "run": {"id": "r1", "flow": "f", "status": "SUCCEEDED", "steps": []}}


def has_socket(process):
    links = []
    for entry in os.scandir(f"/proc/{process.pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            links.append(os.readlink(entry))
    return any(link.startswith("socket:") for link in links)


def error(code):
    return {"error": {"code": code, "message": f"Refused as {code}"}}


def output(text):
    event = {"event": "output", "attempt": 1, "stream": "stdout", "bytes": len(text)}
    return json.dumps(event) + "\n" + text


class ScriptedDaemon:
    """Stands at the home's socket, and gives each request the reply that the test chooses."""

    def __init__(self, home):
        home.path.mkdir(0o700)
        (home.path / "flowd.lock").touch()
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.settimeout(30)
        self.listener.bind(str(home.path / "flowd.sock"))
        self.listener.listen()

    def answer(self, status, kind, body, after_withdrawal=False):
        """Gives the request's method, path and id."""
        with self.listener.accept()[0] as connection, connection.makefile("rb") as request:
            method, target, _ = request.readline().decode().split()
            headers = http.client.parse_headers(request)
            request.read(int(headers["Content-Length"]))
            if after_withdrawal:
                request.read()
            head = f"HTTP/1.0 {status} -\r\nContent-Type: application/{kind}\r\n\r\n"
            connection.sendall((head + body).encode())
        return method, target.partition("?")[0], headers["X-Flow-Request-Id"]

    def refuse(self, status, code):
        return self.answer(status, "json", json.dumps(error(code)))

    def stream(self, *events, **options):
        lines = [event if isinstance(event, str) else json.dumps(event) + "\n" for event in events]
        return self.answer(200, "x-ndjson", "".join(lines), **options)


@pytest.fixture
def scripted(home):
    daemon = ScriptedDaemon(home)
    with daemon.listener:
        yield daemon


@pytest.fixture(params=["socket", "server"])
def served(request, home):
    """A daemon that has the flow `touch`, and the environment of a caller that reaches it."""
    server = Server(home)
    home.ctl("apply", home.write("touch.json", TOUCH))
    remote = {"FLOW_SERVER": server.url, "FLOW_TOKEN": server.token()}
    return server.process, remote if request.param == "server" else {}


@pytest.mark.parametrize("interrupt", [signal.SIGTERM, signal.SIGINT])
def test_an_interrupt_ends_a_call_to_a_stopped_daemon(home, served, interrupt):
    daemon, env = served
    with stopped(daemon.pid):
        client = home.start("run", "touch", env=env)
        until(lambda: has_socket(client), "the call")
        client.send_signal(interrupt)
        assert client.wait() == 130
    # Over TCP nobody can tell whether the request was read.
    assert ("outcome is unknown" if env else "had no effect") in client.stderr.read()


@pytest.mark.parametrize("command", [["run"], ["run", "--detach"], ["exec"]])
def test_a_wait_for_a_slot_keeps_its_limit_with_a_stopped_daemon(home, command):
    home.ctl("apply", home.write("touch.json", TOUCH))
    with stopped(home.daemon_pid()):
        done = home.ctl(*command, "--wait-for-slot=10ms", "touch", code=75)
    assert "had no effect" in done.stderr
    wanted = home.json("run", "touch")["id"]
    assert [run["id"] for run in home.json("runs")] == [wanted]


def test_an_interrupt_names_the_run_that_a_stopped_daemon_could_not_cancel(home):
    client = home.start("run", home.write("f.json", {"steps": [{"run": "echo up; sleep 600"}]}))
    assert client.stdout.readline() == "up\n"
    run = home.json("show", "last")["id"]
    with stopped(home.daemon_pid()):
        client.terminate()
        assert client.wait() == 130
    assert f"Run {run} may still be going" in client.stderr.read()


def test_an_admitted_run_is_followed_again_whatever_breaks(home, scripted):
    client = home.start("run", "-q", "f")
    start = scripted.stream(
        ADMITTED, output("one\n"), {"event": "error", "status": 500, **error("internal")}
    )
    follows = [
        scripted.refuse(503, "too_many_waiters"),
        scripted.refuse(500, "internal"),
        scripted.stream(ADMITTED, output("one\ntwo\n")[:-2]),
        scripted.stream(ADMITTED, output("one\ntwo\n"), ENDED),
    ]
    assert (client.stdout.read(), client.wait()) == ("one\ntwo\n", 0)
    assert start[:2] == ("POST", "/v1/runs")
    assert {follow[:2] for follow in follows} == {("GET", "/v1/runs/r1/stream")}


def test_a_mask_line_goes_to_githubs_runner_and_not_into_the_report(home, scripted):
    client = home.start("run", "-q", "f", "--junit", "r.xml", env={"GITHUB_ACTIONS": "true"})
    started = {
        "event": "attempt_started",
        "attempt": 1,
        "step": "a",
        "step_id": 1,
        "prefixed": True,
    }
    failed = {"id": 1, "name": "a", "status": "FAILED", "attempts": [{"id": 1}]}
    ended = {"event": "end", "run": {**ENDED["run"], "status": "FAILED", "steps": [failed]}}
    scripted.stream(ADMITTED, started, output("one\n::add-mask::TO"), output("KEN\n"), ended)
    assert (client.stdout.read(), client.wait()) == ("[a] one\n::add-mask::TOKEN\n", 1)
    assert "one\n::add-mask::***\n" in home.read("r.xml")


def test_a_start_that_finds_too_many_waiters_is_sent_again(home, scripted):
    client = home.start("run", "-q", "f", "--wait-for-slot")
    sent = [scripted.refuse(503, "too_many_waiters") for _ in range(3)]
    sent.append(scripted.stream(ADMITTED, ENDED))
    assert client.wait() == 0
    assert len(set(sent)) == 1


@pytest.mark.parametrize(
    "events, code",
    [([ADMITTED, ENDED], 0), ([{"event": "error", "status": 409, **error("withdrawn")}], 75)],
)
def test_a_wait_that_outlasts_its_limit_is_withdrawn_and_told_the_truth(
    home, scripted, events, code
):
    client = home.start("run", "-q", "f", "--wait-for-slot=10ms")
    scripted.stream(*events, after_withdrawal=True)
    assert client.wait() == code
    assert "unknown" not in client.stderr.read()


def test_a_start_that_the_daemon_could_not_store_fails_at_once(home, scripted):
    client = home.start("run", "f")
    scripted.refuse(503, "storage")
    assert (client.stderr.read(), client.wait()) == ("flowctl: Refused as storage\n", 69)
