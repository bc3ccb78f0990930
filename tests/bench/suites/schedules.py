"""What 10,000 schedules cost between firings, and how late a firing starts."""

import statistics
import time
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from bench.engines.flowd import TRUE, Flowd, started_flowd
from bench.measure import Scale, until
from bench.processes import memory_mb, wakeups
from bench.report import NONE, Figures, Table, Target

PER_FLOW = 100


def add_idle_schedules(flowd: Flowd, count: int) -> None:
    """Daily ones, all about 12 hours away."""
    hour = (datetime.now(timezone.utc).hour + 12) % 24
    triggers = [
        {"name": f"t{index}", "cron": f"{index % 60} {hour} * * *", "timezone": "UTC"}
        for index in range(PER_FLOW)
    ]
    for flow in range(count // PER_FLOW):
        flowd.apply(f"daily{flow}", [TRUE], triggers=triggers)


def lateness_ms(flowd: Flowd, firings: int) -> list[float]:
    """From each schedule's time to the moment that its step's command reads the clock."""
    first = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(seconds=2)
    due = [first + timedelta(seconds=index) for index in range(firings)]
    triggers = [{"name": f"t{index}", "at": at.isoformat()} for index, at in enumerate(due)]
    flowd.apply("punctual", [{"run": "echo $EPOCHREALTIME >> starts"}], triggers=triggers)
    time.sleep(due[-1].timestamp() - time.time() + 0.1)
    starts = flowd.folder / "starts"
    until(lambda: starts.read_text().count("\n") == firings, "the firings")
    started = map(float, starts.read_text().split())
    return [(start - at.timestamp()) * 1000 for start, at in zip(started, due)]


def run(scale: Scale) -> Iterator[Table]:
    count = scale.size(10_000)
    table = Figures(f"With {count:,} schedules")
    with started_flowd() as flowd:
        add_idle_schedules(flowd, count)
        table.figure("Wake-ups in 10 seconds", wakeups(flowd.processes(), scale.seconds(10)), NONE)
        table.figure("Memory, all processes, MB", memory_mb(flowd.processes()))
        late = lateness_ms(flowd, round(scale.seconds(15)))
    table.figure("From a schedule's time to its command, median, ms", statistics.median(late))
    table.figure(f"The worst of {len(late)}, ms", max(late), Target(at_most=50))
    yield table
