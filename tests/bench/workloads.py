"""The workloads that every engine runs."""

import statistics
from dataclasses import dataclass
from functools import partial

from bench import processes
from bench.engines.base import ONE_STEP, Engine, Shape
from bench.measure import CALLERS, Scale, median_ms, per_second, time_ms


@dataclass(frozen=True)
class Workload:
    label: str
    more_is_better: bool = False


LATENCY = Workload("One-step run, ms")
CHAIN = Workload("A step in a chain of 100, ms")
PARALLEL = Workload("200 steps in parallel, ms")
CLI_RATE = Workload(f"Runs a second, {CALLERS} CLI callers", more_is_better=True)
HTTP_RATE = Workload(f"Runs a second, {CALLERS} HTTP callers", more_is_better=True)
COLD_START = Workload("No daemon to first result, ms")
IDLE_MEMORY = Workload("Idle memory, all processes, MB")
IDLE_WAKEUPS = Workload("Wake-ups in 5 idle seconds")

Results = dict[Workload, float]


def flow_times(engine: Engine, scale: Scale, shell: bool = False) -> Results:
    def run_ms(steps: int, parallel: bool = False) -> float:
        return median_ms(partial(engine.run, Shape(steps, parallel, shell)), scale.seconds(3))

    engine.run(ONE_STEP)
    chain = scale.size(100)
    return {
        LATENCY: run_ms(1),
        CHAIN: run_ms(chain) / chain,
        PARALLEL: run_ms(scale.size(200), parallel=True),
    }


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


def measure_all(kind: type[Engine], scale: Scale) -> Results:
    cold = statistics.median(cold_start_ms(kind) for _ in range(1 if scale.quick else 3))
    with kind() as engine:
        engine.start()
        engine.run(ONE_STEP)
        idle = idle_cost(engine, scale)
        return {**flow_times(engine, scale), **rates(engine, scale), COLD_START: cold, **idle}
