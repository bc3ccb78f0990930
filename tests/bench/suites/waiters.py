"""What 1,000 waiting clients cost."""

import select
import time
from collections.abc import Iterator
from functools import partial
from socket import socket

from bench.engines.base import ONE_STEP
from bench.engines.flowd import Flowd, started_flowd
from bench.measure import Scale, median_ms
from bench.processes import memory_mb
from bench.report import FLAT, Figures, Ratios, Table, Target

# A method, a path and a body. The streamed forms are those that flowctl uses.
WAYS_TO_WAIT = {
    "for a run's end": ("GET", "/v1/runs/{run}?wait=true", None),
    "on a run's stream": ("GET", "/v1/runs/{run}/stream", None),
    "for a slot": ("POST", "/v1/runs?stream=true", {"flow": "held", "wait_for_slot": True}),
}


def start_waiting(flowd: Flowd, way: str, count: int) -> list[socket]:
    flowd.apply("held", [{"pause": {"signal": "go"}}], run_limits={"max_concurrent_runs": 1})
    run_id = flowd.client().json("POST", "/v1/runs", {"flow": "held"})["id"]
    method, path, body = WAYS_TO_WAIT[way]
    clients = [flowd.client() for _ in range(count)]
    for client in clients:
        client.begin(method, path.format(run=run_id), body)
    # A client gives up its socket with a reply that says "Connection: close", as a stream's does.
    connections = [client.sock.dup() for client in clients]
    if "stream" in path:
        assert all(client.getresponse().status < 300 for client in clients)
    return connections


def still_waiting(clients: list[socket], way: str) -> bool:
    """A stream is open; any other request has had no reply."""
    ended = select.POLLRDHUP if "stream" in WAYS_TO_WAIT[way][1] else select.POLLIN
    sockets = select.poll()
    for client in clients:
        sockets.register(client, ended)
    return not sockets.poll(0)


def run(scale: Scale) -> Iterator[Table]:
    count = scale.size(1000)
    speed = Ratios("A one-step run beside waiting clients, ms", "None", f"{count:,} waiting")
    memory = Figures(f"The daemon's memory with {count:,} clients waiting, MB")
    for way in WAYS_TO_WAIT:
        with started_flowd() as flowd:
            new_run_ms = partial(median_ms, partial(flowd.run, ONE_STEP), scale.seconds(2))
            alone = new_run_ms()
            clients = start_waiting(flowd, way, count)
            time.sleep(scale.seconds(1))
            speed.ratio(f"Waiting {way}", alone, new_run_ms(), FLAT)
            memory.figure(f"Waiting {way}", memory_mb({flowd.pid}), Target(at_most=100))
            assert still_waiting(clients, way), "the daemon turned clients away"
    yield speed
    yield memory
