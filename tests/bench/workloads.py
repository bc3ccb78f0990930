"""The workloads that every engine runs."""

import statistics
import time
from dataclasses import dataclass
from functools import partial

from bench import processes
from bench.engines.base import ONE_STEP, Engine, Shape
from bench.measure import CALLERS, Scale, medians_ms, per_second, time_ms


@dataclass(frozen=True)
class Workload:
    label: str
    more_is_better: bool = False


LATENCY = Workload("One step, ms")
CHAIN = Workload("100 steps, one after another, ms")
PARALLEL = Workload("200 steps in parallel, ms")
CLI_RATE = Workload(f"Runs a second, {CALLERS} CLI callers", more_is_better=True)
HTTP_RATE = Workload(f"Runs a second, {CALLERS} HTTP callers", more_is_better=True)
COLD_START = Workload("From no daemon to the first result, ms")
IDLE_MEMORY = Workload("Idle memory of all processes, MB")
IDLE_WAKEUPS = Workload("Wake-ups in 5 idle seconds")

Results = dict[Workload, float]


def times_ms(engines: list[Engine], shape: Shape, scale: Scale) -> list[float]:
    """The engines take turns, so that drift hits all alike."""
    # Each turn begins with a run that is not counted, as another engine has just had the caches.
    actions = [partial(engine.run, each) for engine in engines for each in (ONE_STEP, shape)]
    return medians_ms([*actions], scale.seconds(3 * len(engines)))[1::2]


def flow_times(engines: list[Engine], scale: Scale) -> list[Results]:
    shapes = {
        LATENCY: ONE_STEP,
        CHAIN: Shape(scale.size(100)),
        PARALLEL: Shape(scale.size(200), parallel=True),
    }
    rows = [times_ms(engines, shape, scale) for shape in shapes.values()]
    return [dict(zip(shapes, column)) for column in zip(*rows)]


def after_idling_ms(engine: Engine, scale: Scale) -> float:
    def once() -> float:
        time.sleep(scale.seconds(2.5))
        return time_ms(partial(engine.run, ONE_STEP))

    return statistics.median(once() for _ in range(5))


def rates(engine: Engine, scale: Scale) -> Results:
    results = {CLI_RATE: per_second(lambda: partial(engine.run, ONE_STEP), scale.seconds(3))}
    if engine.port:
        results[HTTP_RATE] = per_second(engine.http_caller, scale.seconds(3))
    return results


def idle_cost(engine: Engine, scale: Scale) -> Results:
    if not (pids := engine.processes()):
        return {}
    wakeups = processes.wakeups(pids, scale.seconds(5))
    return {IDLE_MEMORY: processes.memory_mb(engine.processes()), IDLE_WAKEUPS: wakeups}


def cold_start_ms(kind: type[Engine]) -> float:
    with kind() as engine:
        return time_ms(engine.cold_run)


def measure_all(kind: type[Engine], scale: Scale, beside: list[Engine]) -> list[Results]:
    """Of an engine with servers, and then of those `beside` it, which have none."""
    cold = statistics.median(cold_start_ms(kind) for _ in range(1 if scale.quick else 3))
    with kind() as engine:
        engine.start()
        engine.run(ONE_STEP)
        idle = idle_cost(engine, scale)
        results = flow_times([engine, *beside], scale)
        for each, own in zip([engine, *beside], results):
            own |= rates(each, scale)
        results[0] |= {COLD_START: cold, **idle}
        return results
