"""Finding 10,000 sources unchanged, and hashing them afresh, beside Task and find."""

import os
import random
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.engines.base import ONE_STEP
from bench.engines.flowd import FLOWCTL, TRUE, Flowd, started_flowd
from bench.measure import Scale, median_ms, medians_ms
from bench.report import Ratios, Table, Target

FILE_BYTES = 10_000
GLOB = "src/**/*.c"
TASKFILE = f"version: '3'\ntasks:\n  build: {{sources: ['{GLOB}'], cmds: [/bin/true]}}\n"
# Until then a file's times cannot show a second edit, so it is read at each check.
SECONDS_TO_SETTLE = 3.5


def write_sources(folder: Path, count: int) -> None:
    for number in range(count):
        file = folder / f"src/{number // 1000}/{number // 100}/{number}.c"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(random.randbytes(FILE_BYTES))
    os.sync()
    time.sleep(SECONDS_TO_SETTLE)


def beside_task(flowd: Flowd, flow: Path, count: int, scale: Scale) -> Table:
    (flowd.folder / "Taskfile.yml").write_text(TASKFILE)
    program = Path(os.environ["PEERS"], "go-task/bin/task")
    task = partial(flowd.call, program, "--dir", flowd.folder, "build")
    find = partial(flowd.call, "find", flowd.folder / "src", "-name", "*.c", "-newer", flow)
    check = partial(flowd.ctl, "run", flow)

    def afresh() -> None:
        shutil.rmtree(flowd.home / "successes")
        check()

    task()
    check()
    assert flowd.json("run", flow)["steps"][0]["cached"]
    theirs, walk, unchanged, hashed = medians_ms([task, find, check, afresh], scale.seconds(10))
    table = Ratios(f"{count:,} sources of {FILE_BYTES // 1000} kB, ms", "Task", "Measured")
    table.ratio("`find -newer`", theirs, walk)
    table.ratio("`flowctl run`, all unchanged", theirs, unchanged, Target(at_most=0.1))
    table.ratio("`flowctl run`, all hashed afresh", theirs, hashed, Target(at_most=0.5))
    return table


def beside_another_run(flowd: Flowd, scale: Scale) -> Table:
    with open(flowd.folder / "endless", "wb") as sparse:
        sparse.truncate(1 << 40)
    other = partial(flowd.call, *flowd.command(ONE_STEP))
    alone = median_ms(other, scale.seconds(2))
    hashing = flowd.json("run", flowd.write("hashes", [{"sources": "endless", **TRUE}]), "--detach")
    beside = median_ms(other, scale.seconds(2))
    assert flowd.json("show", hashing["id"])["status"] == "RUNNING"
    flowd.call(FLOWCTL, "cancel", hashing["id"])
    table = Ratios("Another run while sources are hashed, ms", "Alone", "Meanwhile")
    table.ratio("One `flowctl run`", alone, beside, Target(at_most=2))
    return table


def run(scale: Scale) -> Iterator[Table]:
    with started_flowd() as flowd:
        flow = flowd.write("build", [{"sources": GLOB, **TRUE}])
        count = scale.size(10_000)
        write_sources(flowd.folder, count)
        yield beside_task(flowd, flow, count, scale)
        yield beside_another_run(flowd, scale)
