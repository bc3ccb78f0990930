"""Warm HTTP throughput under wrk, beside Restate."""

from collections.abc import Iterator

from bench.engines.base import Engine
from bench.engines.flowd import Flowd
from bench.engines.restate import Restate
from bench.measure import Scale
from bench.processes import memory_mb
from bench.report import Ratios, Table
from bench.web import wrk

CONNECTIONS = 32


def rate_and_memory(kind: type[Engine], scale: Scale) -> tuple[float, float]:
    with kind() as engine:
        engine.start()
        assert engine.http_run
        wrk(engine.port, engine.http_run, scale.seconds(5), CONNECTIONS)
        rate = wrk(engine.port, engine.http_run, scale.seconds(30), CONNECTIONS)
        return rate, memory_mb(engine.processes())


def run(scale: Scale) -> Iterator[Table]:
    theirs, ours = rate_and_memory(Restate, scale), rate_and_memory(Flowd, scale)
    table = Ratios(f"30 warm seconds under wrk, {CONNECTIONS} connections", "Restate", "flowctl")
    table.ratio("Runs a second", theirs[0], ours[0])
    table.ratio("Memory at the end, all processes, MB", theirs[1], ours[1])
    yield table
