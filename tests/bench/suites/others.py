"""flowctl beside Temporal, pueue and task-spooler. Runs only when named."""

from collections.abc import Iterator

from bench.engines.base import Engine
from bench.engines.flowd import Flowd
from bench.engines.queues import Pueue, TaskSpooler
from bench.engines.temporal import Temporal
from bench.measure import Scale
from bench.report import Table
from bench.suites.peers import side_by_side
from bench.workloads import measure_all


def run(scale: Scale) -> Iterator[Table]:
    engines: list[type[Engine]] = [Flowd, Temporal, Pueue, TaskSpooler]
    results = {kind: measure_all(kind, scale, [])[0] for kind in engines}
    yield side_by_side("Beside other engines and job queues", results)
