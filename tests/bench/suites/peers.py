"""flowctl beside Restate, the fastest durable peer, and beside just, Task, make and sh."""

from collections.abc import Iterator
from contextlib import ExitStack

from bench import workloads
from bench.engines.base import Engine, Form, Shape
from bench.engines.flowd import Flowd, started_flowd
from bench.engines.queues import Shell
from bench.engines.restate import Restate
from bench.engines.task_runners import Just, Make, Task
from bench.measure import Scale
from bench.report import Figures, Ratios, Table, Target
from bench.workloads import Results, Workload

STORE_NOTHING: list[type[Engine]] = [Just, Task, Make, Shell]
TIMES_BETTER_THAN_RESTATE = {
    workloads.LATENCY: 2.5,
    workloads.CHAIN: 3.3,
    workloads.PARALLEL: 5.5,
    workloads.CLI_RATE: 6,
    workloads.HTTP_RATE: 7,
    workloads.COLD_START: 10,
    workloads.IDLE_MEMORY: 20,
}
SHARE_OF_ANOTHERS: list[tuple[Workload, type[Engine], Target]] = [
    (workloads.LATENCY, Just, Target(at_most=1.15)),
    (workloads.CHAIN, Just, Target(at_most=1)),
    (workloads.CHAIN, Shell, Target(at_most=1.7)),
    (workloads.PARALLEL, Shell, Target(at_most=1.3)),
    (workloads.CLI_RATE, Shell, Target(at_least=0.5)),
]


def side_by_side(title: str, results: dict[type[Engine], Results]) -> Table:
    table = Table(title, *(kind.name for kind in results))
    for workload in results[Flowd]:
        table.add(workload.label, *(result.get(workload, "") for result in results.values()))
    return table


def times_better(workload: Workload, ours: Results, theirs: Results) -> float:
    ratio = ours[workload] / theirs[workload]
    return ratio if workload.more_is_better else 1 / ratio


def ratios(results: dict[type[Engine], Results]) -> Iterator[Table]:
    ours = results[Flowd]
    table = Figures("How many times better flowctl is than Restate")
    for workload, least in TIMES_BETTER_THAN_RESTATE.items():
        better = times_better(workload, ours, results[Restate])
        table.figure(workload.label.removesuffix(", ms"), better, Target(at_least=least))
    yield table
    table = Figures("flowctl's figure divided by that of a tool that stores nothing")
    for workload, kind, target in SHARE_OF_ANOTHERS:
        label = f"{workload.label.removesuffix(', ms')}: {kind.name}"
        table.figure(label, ours[workload] / results[kind][workload], target)
    yield table


def other_forms(scale: Scale) -> Iterator[Table]:
    steps = scale.size(100)
    with started_flowd() as flowd, Just() as just, Shell() as shell:
        table = Ratios("After 2.5 idle seconds, ms", "just", "flowctl")
        rested = [workloads.after_idling_ms(engine, scale) for engine in (just, flowd)]
        table.ratio("One step", rested[0], rested[1], Target(at_most=1.15))
        yield table
        table = Ratios("100 steps of another form, ms", "sh", "flowctl")
        floor, ours = workloads.times_ms([shell, flowd], Shape(steps, form=Form.LIST), scale)
        table.ratio("Lists", floor, ours, Target(at_most=1.7))
        floor, ours = workloads.times_ms([shell, flowd], Shape(steps, form=Form.SCRIPT), scale)
        table.ratio("Scripts, which both give to bash", floor, ours)
        yield table
    added = Figures("What flowctl adds to a bare `bash -c`")
    added.figure("For each step, ms", (ours - floor) / steps, Target(at_most=0.4))
    yield added


def run(scale: Scale) -> Iterator[Table]:
    with ExitStack() as stack:
        beside = [stack.enter_context(kind()) for kind in STORE_NOTHING]
        ours, *theirs = workloads.measure_all(Flowd, scale, beside)
    [restate] = workloads.measure_all(Restate, scale, [])
    results = {Flowd: ours, Restate: restate, **dict(zip(STORE_NOTHING, theirs))}
    yield side_by_side("Side by side", results)
    yield from ratios(results)
    yield from other_forms(scale)
