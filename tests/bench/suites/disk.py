"""How many fsyncs a run takes, and speed when each is 5 ms slower, beside Restate."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import workloads
from bench.engines.base import ONE_STEP, Engine, Shape
from bench.engines.flowd import Flowd
from bench.engines.restate import Restate
from bench.measure import Action, Scale, call_for
from bench.report import Table, Target, judged
from bench.suites.peers import times_better

TRACE = Path("fsyncs.log")
SYNCS = "fsync,fdatasync"


def strace(*options: str) -> list[str]:
    """The seccomp filter leaves other system calls at full speed."""
    quiet = ["-qq", "--signal=none", f"--output={TRACE.resolve()}"]
    return ["strace", "--follow-forks", "--seccomp-bpf", f"--trace={SYNCS}", *quiet, *options]


def fsyncs_so_far() -> int:
    return TRACE.read_text().count("sync(")


def typical_fsyncs(action: Action, times: int) -> float:
    def once() -> int:
        before = fsyncs_so_far()
        action()
        return fsyncs_so_far() - before

    return statistics.median_high(once() for _ in range(times))


def count_fsyncs(kind: type[Engine], scale: Scale) -> list[float]:
    with kind(strace()) as engine:
        engine.start()
        one = typical_fsyncs(partial(engine.run, ONE_STEP), scale.size(31))
        steps = scale.size(100)
        chain = typical_fsyncs(partial(engine.run, Shape(steps + 1)), 3)
        before = fsyncs_so_far()
        runs = call_for(engine.http_caller, scale.seconds(3))
        return [one, round((chain - one) / steps, 1), (fsyncs_so_far() - before) / runs]


def on_slow_disk(kind: type[Engine], scale: Scale) -> workloads.Results:
    with kind(strace(f"--inject={SYNCS}:delay_enter=5ms")) as engine:
        engine.start()
        return {**workloads.flow_times([engine], scale)[0], **workloads.rates(engine, scale)}


def run(scale: Scale) -> Iterator[Table]:
    table = Table("fsyncs", "Restate", "flowctl", "Target", "Met")
    rows = [("A one-step run", 2), ("A further step", 1), ("A one-step run under load", 1.9)]
    counts = zip(count_fsyncs(Restate, scale), count_fsyncs(Flowd, scale))
    for (label, most), (theirs, ours) in zip(rows, counts):
        table.add(label, theirs, *judged(ours, Target(at_most=most)))
    yield table
    slowed, restate = on_slow_disk(Flowd, scale), on_slow_disk(Restate, scale)
    table = Table("With every fsync 5 ms slower", "Restate", "flowctl", "Times better")
    for workload, figure in slowed.items():
        table.add(
            workload.label, restate[workload], figure, times_better(workload, slowed, restate)
        )
    yield table
