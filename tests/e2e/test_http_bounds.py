"""What the HTTP front takes and refuses, on real connections."""

import contextlib
import gzip
import json
import re
import resource
import select
import socket
import sqlite3
from pathlib import Path

import pytest

from support.home import BIN, until
from support.server import ECHO, Server, read_reply

EVENTS = "/v1/workflows/events"
EVENT_BYTES = 256 * 1024


@pytest.fixture
def server(home):
    return Server(home)


def event_of_size(size):
    frame = b'{"type": "ping", "payload": {"pad": "%s"}}'
    return frame % (b"x" * (size - len(frame) + 2))


def test_plain_curl_works_on_the_socket_and_on_tcp(home, server):
    home.ctl("apply", home.write("echo.json", ECHO))
    home.write("body.json", {"flow": "echo", "input": {"text": "100%25 + " * 20000}})
    curl = ["curl", "-sSf", "--compressed", "--noproxy", "*", "-d", "@body.json"]
    for way in (
        ["--unix-socket", home.path / "flowd.sock", "http://localhost/v1/runs?wait=true"],
        ["-H", f"Authorization: Bearer {server.token()}", f"{server.url}/v1/runs?wait=true"],
    ):
        run = json.loads(home.call(*curl, *way).stdout)
        assert (run["status"], run["input"]["text"]) == ("SUCCEEDED", "100%25 + " * 20000)


@pytest.mark.parametrize("form", ["plain", "chunked", "gzip"])
def test_every_form_of_body_meets_the_same_bound(server, form):
    token = server.token()
    for size, status in ((EVENT_BYTES, 202), (EVENT_BYTES + 1, 413), (8 << 20, 413)):
        body, headers = event_of_size(size), {}
        if form == "chunked":
            body = iter([body[:1000], body[1000:]])
        if form == "gzip":
            body, headers = gzip.compress(body), {"Content-Encoding": "gzip"}
        assert server.http(token, "POST", EVENTS, body, headers)[0] == status


def test_an_endless_body_is_refused_while_it_still_comes(server):
    with server.connect() as connection:
        head = f"POST {EVENTS} HTTP/1.1\r\nAuthorization: Bearer {server.token()}\r\n"
        connection.sendall(head.encode() + b"Transfer-Encoding: chunked\r\n\r\n")
        while not select.select([connection], [], [], 0)[0]:
            connection.sendall(b"1000\r\n" + b" " * 0x1000 + b"\r\n")
        assert read_reply(connection)[0] == 413


@pytest.mark.parametrize(
    "sent, status",
    [
        (b"GET /" + b"a" * 100_000 + b" HTTP/1.1\r\n\r\n", 431),
        (b"GET /" + b"a/" * 4000 + b" HTTP/1.0\r\n\r\n", 404),
        (b"GET /healthz HTTP/1.0\r\nRange: bytes=" + b"0-1," * 2000 + b"\r\n\r\n", 200),
        (
            b"GET /healthz HTTP/1.0\r\n" + b"".join(b"h%d: 1\r\n" % n for n in range(101)) + b"\n",
            431,
        ),
        (b"POST /healthz HTTP/1.0\r\n\r\n", 405),
        (b"POST /v1/runs HTTP/1.0\r\nContent-Length: 999999999999\r\n\r\n", 401),
        (b"POST /v1/runs HTTP/1.0\r\nContent-Encoding: br\r\n\r\n", 415),
        (b"\x16\x03\x01\x02\x00\x01\n\n", 400),
    ],
    ids=["long", "deep", "ranges", "headers", "method", "huge", "brotli", "tls"],
)
def test_an_odd_request_gets_a_precise_answer(server, sent, status):
    with server.connect() as connection:
        connection.sendall(sent)
        assert read_reply(connection)[0] == status


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


def send_on_socket(home, request):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(home.path / "flowd.sock"))
    connection.sendall(request.encode())
    return connection


def test_waiters_leave_room_to_approve_and_are_refused_before_anything_is_done(home):
    home.serve(preexec_fn=few_files)
    home.ctl("apply", home.write("gate.json", {"steps": [{"approval": {"message": "Go?"}}]}))
    run = home.detach("gate")
    with contextlib.ExitStack() as stack:
        for _ in range(256 // 4):
            stream = send_on_socket(home, "GET /v1/changes HTTP/1.1\r\n\r\n")
            assert stack.enter_context(stream).recv(12) == b"HTTP/1.1 200"
        for method, target, body in [
            ("POST", "/v1/runs?wait=true", {"flow": "gate"}),
            ("POST", "/v1/runs?stream=true", {"flow": "gate"}),
            ("POST", "/v1/runs", {"flow": "gate", "wait_for_slot": True}),
            ("POST", f"/v1/runs/{run}/cancel?wait=true", None),
            ("POST", f"/v1/runs/{run}/reject?wait=true", None),
            ("GET", f"/v1/runs/{run}?wait=true", None),
            ("GET", f"/v1/runs/{run}/stream", None),
            ("GET", f"/v1/runs/{run}/attempts/1/log?follow=true", None),
            ("GET", "/v1/changes", None),
        ]:
            status, reply, _ = home.http(method, target, body)
            assert (status, reply["error"]["code"]) == (503, "too_many_waiters"), target
        assert [shown["status"] for shown in home.json("runs")] == ["WAITING_APPROVAL"]
        home.ctl("approve", run)
        assert home.json("wait", run)["status"] == "SUCCEEDED"


def test_a_request_whose_caller_left_while_the_writer_was_held_up_is_not_carried_out(home):
    home.ctl("apply", home.write("echo.json", ECHO))
    tasks = Path(f"/proc/{home.daemon_pid()}/task")

    def threads_awaiting_the_writer():
        return sum("futex" in path.read_text() for path in tasks.glob("*/wchan"))

    before = threads_awaiting_the_writer()
    head = "POST /v1/runs HTTP/1.0\r\nContent-Length: 16\r\nX-Flow-Request-Id: 1\r\n\r\n"
    with contextlib.closing(sqlite3.connect(home.path / "flowd.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        with send_on_socket(home, head + '{"flow": "echo"}'):
            until(lambda: threads_awaiting_the_writer() > before, "the request to be read")
    kept = home.detach("echo")
    assert [run["id"] for run in home.json("runs")] == [kept]


def test_a_flood_on_tcp_leaves_the_socket_free(home):
    server = Server(home, preexec_fn=few_files)
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(server.connect()) for _ in range(300)]
        queued = stack.enter_context(server.connect())
        queued.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        assert home.ctl("run", home.write("echo.json", ECHO)).stdout == "hello\n"
        assert len(list(Path(f"/proc/{server.process.pid}/fd").iterdir())) < 256 // 4
        for connection in silent:
            connection.close()
        assert read_reply(queued)[0] == 200


def test_more_waiting_clients_than_select_could_hold_are_all_answered(home):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    run = home.detach(home.write("gate.json", {"steps": [{"pause": {"signal": "go"}}]}))
    with contextlib.ExitStack() as stack:
        waiting = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(600)]
        for connection in waiting:
            connection.connect(str(home.path / "flowd.sock"))
            connection.sendall(f"GET /v1/runs/{run}?wait=true HTTP/1.0\r\n\r\n".encode())
        home.ctl("signal", "go", "--run", run)
        assert {read_reply(connection)[1]["status"] for connection in waiting} == {"SUCCEEDED"}


def test_an_idle_daemon_does_not_wake(home):
    if b"__tsan_init" in (BIN / "flowd").read_bytes():
        pytest.skip("TSan has a thread of its own that wakes")
    home.ctl("run", home.write("echo.json", ECHO))
    tasks = Path(f"/proc/{home.daemon_pid()}/task")

    def switches():
        texts = [path.read_text() for path in tasks.glob("*/status")]
        return re.findall(r"ctxt_switches:\s+(\d+)", "".join(texts))

    def is_still():
        before = switches()
        select.select([], [], [], 1.1)
        return switches() == before

    until(is_still, "a second without a wake-up", seconds=10)
