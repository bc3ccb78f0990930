"""flowctl beside Restate, the fastest peer that also waits for the disk, and beside sh."""

from collections.abc import Iterator

from bench import workloads
from bench.engines.base import Engine
from bench.engines.flowd import Flowd
from bench.engines.queues import Shell
from bench.engines.restate import Restate
from bench.measure import Scale
from bench.report import NONE, Table, Target, judged
from bench.workloads import Results

TIMES_BETTER = {
    workloads.LATENCY: 2.5,
    workloads.CHAIN: 3,
    workloads.PARALLEL: 4,
    workloads.CLI_RATE: 3,
    workloads.HTTP_RATE: 5,
    workloads.COLD_START: 10,
    workloads.IDLE_MEMORY: 20,
}
ENGINES: list[type[Engine]] = [Flowd, Restate, Shell]


def compare(title: str, results: list[Results], with_targets: bool = False) -> Table:
    """Takes the results of flowctl, Restate and sh."""
    table = Table(title, *(kind.name for kind in ENGINES), "Times better", "Target", "Met")
    for workload, ours in results[0].items():
        theirs, floor = results[1][workload], results[2].get(workload, "")
        if workload == workloads.IDLE_WAKEUPS:
            verdict = ["", "none", NONE.verdict(ours)]
        else:
            target = Target(at_least=TIMES_BETTER[workload]) if with_targets else None
            verdict = judged(ours / theirs if workload.more_is_better else theirs / ours, target)
        table.add(workload.label, ours, theirs, floor, *verdict)
    return table


def shell_step_times(kind: type[Engine], scale: Scale) -> Results:
    with kind() as engine:
        engine.start()
        return workloads.flow_times(engine, scale, shell=True)


def run(scale: Scale) -> Iterator[Table]:
    results = [workloads.measure_all(kind, scale) for kind in ENGINES]
    yield compare("Beside Restate", results, with_targets=True)
    yield compare("With each step run by bash", [shell_step_times(k, scale) for k in ENGINES])
