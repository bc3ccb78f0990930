"""What 10,000 paused runs cost."""

import statistics
from collections.abc import Iterator
from functools import partial

from bench.engines.flowd import Flowd, started_flowd
from bench.measure import Scale, time_ms
from bench.processes import memory_mb, wakeups
from bench.report import FLAT, NONE, Figures, Ratios, Table, Target
from bench.web import Client

FEW = 10


def pause_runs(flowd: Flowd, count: int) -> list[str]:
    client = flowd.client()
    runs = [client.json("POST", "/v1/runs", {"flow": "pauses"})["id"] for _ in range(count)]
    flowd.settle()
    return runs


def resume(client: Client, run_id: str) -> None:
    assert client.json("POST", "/v1/signals", {"name": "go", "run": run_id})["matched"] == 1


def signal_ms(flowd: Flowd, paused: list[str], scale: Scale) -> float:
    """Resumes the oldest run and pauses another, so that their number stays the same."""
    client, times = flowd.client(), []
    for _ in range(scale.size(300)):
        times.append(time_ms(partial(resume, client, paused.pop(0))))
        paused += pause_runs(flowd, 1)
    return statistics.median(times)


def run(scale: Scale) -> Iterator[Table]:
    many = scale.size(10_000)
    signals = Ratios("A signal among paused runs", f"{FEW} paused", f"{many:,} paused")
    idle = Figures(f"With {many:,} paused runs")
    with started_flowd() as flowd:
        flowd.apply("pauses", [{"pause": {"signal": "go", "timeout_seconds": "1d"}}])
        paused = pause_runs(flowd, FEW)
        among_few = signal_ms(flowd, paused, scale)
        paused += pause_runs(flowd, many - FEW)
        pids = flowd.processes()
        idle.figure("Wake-ups in 5 seconds", wakeups(pids, scale.seconds(5)), NONE)
        idle.figure("Memory, all processes, MB", memory_mb(pids), Target(at_most=32))
        signals.ratio("`POST /v1/signals`, ms", among_few, signal_ms(flowd, paused, scale), FLAT)
    yield idle
    yield signals
