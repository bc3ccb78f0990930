"""flowctl beside Temporal, pueue and task-spooler. Runs only when named."""

from collections.abc import Iterator

from bench.engines.base import Engine
from bench.engines.flowd import Flowd
from bench.engines.queues import Pueue, TaskSpooler
from bench.engines.temporal import Temporal
from bench.measure import Scale
from bench.report import Table
from bench.workloads import measure_all


def run(scale: Scale) -> Iterator[Table]:
    engines: list[type[Engine]] = [Flowd, Temporal, Pueue, TaskSpooler]
    results = [measure_all(kind, scale) for kind in engines]
    table = Table("Beside other tools", *(kind.name for kind in engines))
    for workload in results[0]:
        table.add(workload.label, *(result.get(workload, "") for result in results))
    yield table
