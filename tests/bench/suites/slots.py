"""Handing a slot over with 1,000 waiting, and what 1,000 idle leases cost the server."""

import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.engines.base import Argv
from bench.engines.flowd import Flowd, started_flowd
from bench.measure import Scale, until
from bench.processes import memory_mb
from bench.report import FLAT, Figures, Ratios, Table, Target
from bench.suites.scripts import LOCKED
from bench.web import Client

# As flowctl does with the usual lease of 30 seconds.
RENEW_EVERY = 10
MEASURED = 40
HOLD = 'echo $EPOCHREALTIME >> "$0"; sleep 0.02; echo $EPOCHREALTIME >> "$0"'
HOLDER = "the benchmark's own holder"


def take_lease(flowd: Flowd) -> tuple[Client, str]:
    """The run's stream, which stays open as a runner's does, and the lease's id."""
    client = Client(flowd.port)
    body = {"name": "idle", "program": "sleep", "host": "runner", "holder": HOLDER}
    client.begin("POST", "/v1/leases?stream=true", body, **flowd.auth)
    for line in client.getresponse():
        if (event := json.loads(line))["event"] == "attempt_started":
            return client, f"{event['run_id']}-{event['attempt']}"
    raise AssertionError("no lease was granted")


def renew(flowd: Flowd, lease: str) -> None:
    """Each on a new connection, as from flowctl."""
    client = Client(flowd.port)
    client.begin("POST", f"/v1/leases/{lease}/renew", {"holder": HOLDER}, **flowd.auth)
    assert client.getresponse().status == 200
    client.close()


def cpu_seconds(pid: int) -> float:
    """Of all its threads, those that have ended too."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle_leases(flowd: Flowd, scale: Scale) -> Table:
    count = scale.size(1000)
    held = [take_lease(flowd) for _ in range(count)]
    pause = scale.seconds(RENEW_EVERY) / count
    start, before = time.monotonic(), cpu_seconds(flowd.pid)
    for turn, (_, lease) in enumerate(held * 2):
        time.sleep(max(0, start + turn * pause - time.monotonic()))
        renew(flowd, lease)
    share = (cpu_seconds(flowd.pid) - before) / (time.monotonic() - start)
    assert len(flowd.client().json("GET", "/v1/leases")["leases"]) == count
    table = Figures(f"The server with {count:,} idle leases")
    table.figure("Percent of one core", 100 * share, Target(at_most=2))
    table.figure("Memory, MB", memory_mb({flowd.pid}))
    return table


def handover_ms(flowd: Flowd, wrapper: Argv, waiting: int, has_line: Callable[[], bool]) -> float:
    """From one holder's last act to the next one's first, while the line is at its longest."""
    marks, gate = flowd.folder / "marks", flowd.folder / "gate"
    marks.write_text("")
    gate.unlink(missing_ok=True)
    os.mkfifo(gate)
    callers = [flowd.spawn(*wrapper, "cat", gate)]
    with gate.open("w"):
        callers += [flowd.spawn(*wrapper, "bash", "-c", HOLD, marks) for _ in range(waiting)]
        until(has_line, "the line")
    for pid in callers:
        flowd.wait(pid, wrapper)
    times = [float(mark) * 1000 for mark in marks.read_text().split()][: 2 * MEASURED]
    return statistics.median(start - end for end, start in zip(times[1::2], times[2::2]))


def handover_row(flowd: Flowd, waiting: int) -> tuple[float, float]:
    lock = flowd.folder / "lock"

    def at_flock() -> bool:
        return Path("/proc/locks").read_text().count("->") >= waiting

    def at_flowd() -> bool:
        return bool(flowd.client().json("GET", "/v1/flows/exec:lock/limits")["waiting"] == waiting)

    theirs = handover_ms(flowd, ["flock", lock], waiting, at_flock)
    return theirs, handover_ms(flowd, [*LOCKED, "--"], waiting, at_flowd)


def run(scale: Scale) -> Iterator[Table]:
    table = Ratios("From one holder's end to the next one's start, ms", "`flock`", "flowctl")
    for waiting in (scale.size(MEASURED), scale.size(1000)):
        with started_flowd() as flowd:
            table.ratio(f"{waiting:,} waiting", *handover_row(flowd, waiting), FLAT)
    yield table
    with started_flowd() as flowd:
        yield idle_leases(flowd, scale)
