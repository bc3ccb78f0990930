"""Whether anything slows down as history grows from 1,000 runs to 1,000,000."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from bench.engines.base import ONE_STEP
from bench.engines.flowd import Flowd
from bench.history import COPY_INTERVAL_MS, MOST_REAL_RUNS, flowd_with_history
from bench.measure import Action, Scale, median_ms, medians_ms, time_ms
from bench.report import Figures, Ratios, Table, Target

FLAT = Target(at_most=1.2)
COMMANDS = [
    "runs",
    "runs --flow failing",
    "runs --status FAILED",
    "runs --status CANCELLED",
    "runs --flow frequent --status FAILED",
    "runs --limit 500",
    "show last",
    "show RUN",
    "flows",
    "limits frequent",
    "deliveries",
    "deliveries --flow failing",
    "deliveries --outcome refused",
    "daemon status",
    "runs --since 1h",
    "ps",
]
ROUTES = ["/v1/runs?limit=50", "/v1/flows", "/v1/waiting"]


def reads(flowd: Flowd) -> dict[str, Action]:
    run_id, client = flowd.json("runs")[-1]["id"], flowd.client()
    commands = {f"`{c}`": partial(flowd.ctl, *c.replace("RUN", run_id).split()) for c in COMMANDS}
    return {**commands, **{f"`GET {path}`": partial(client.fetch, "GET", path) for path in ROUTES}}


def compare(table: Ratios, label: str, actions: list[Action], scale: Scale) -> None:
    small, large = medians_ms(actions, scale.seconds(0.6))
    table.ratio(label, small, large, FLAT)


def compare_admission(table: Ratios, homes: list[Flowd], scale: Scale) -> None:
    admitted: list[Action] = [partial(flowd.ctl, "run", "frequent") for flowd in homes]
    compare(table, "`run`, admitted to a window of 100,000", admitted, scale)
    for flowd in homes:
        used = flowd.json("limits", "frequent")["started_in_window"]
        flowd.ctl("limits", "frequent", "--max-runs", str(used))
    refused: list[Action] = [partial(flowd.ctl, "run", "frequent", code=75) for flowd in homes]
    compare(table, "`run`, refused by a full window", refused, scale)


def compare_start(table: Ratios, homes: list[Flowd], scale: Scale) -> None:
    cycle: list[Action] = [partial(f.ctl, "daemon", v) for f in homes for v in ("stop", "start")]
    _, small, _, large = medians_ms(cycle, scale.seconds(2))
    table.ratio("`daemon start`", small, large, FLAT)


def runs_beside(flowd: Flowd, work: Future[Any]) -> list[float]:
    """The times of one-step runs, one after another until the work is done."""
    new_run = partial(flowd.run, ONE_STEP)
    times = [time_ms(new_run)]
    while not work.done():
        times.append(time_ms(new_run))
    return times


def measure_stats(flowd: Flowd, runs: int, scale: Scale) -> Table:
    table = Figures(f"Monitoring {runs:,} runs")
    usual = median_ms(partial(flowd.run, ONE_STEP), scale.seconds(1))

    def beside_runs(label: str, measure: Callable[[], float], target: Target | None) -> None:
        with ThreadPoolExecutor() as pool:
            work = pool.submit(measure)
            held_up = max(runs_beside(flowd, work)) - usual
        table.figure(f"{label}, ms", work.result(), target)
        table.figure(f"The longest that {label} held up a run, ms", held_up, Target(at_most=50))

    # As after an upgrade from 1.0, none of the history has been summed.
    beside_runs("the first `stats`", partial(time_ms, partial(flowd.ctl, "stats")), None)
    for command in ("stats", "stats frequent --since 90d", "ps"):
        measure = partial(median_ms, partial(flowd.ctl, *command.split()), scale.seconds(1))
        beside_runs(f"`{command}`", measure, Target(at_most=200))
    return table


def prune_half(flowd: Flowd, runs: int, scale: Scale) -> Table:
    usual = median_ms(partial(flowd.run, ONE_STEP), scale.seconds(1))
    age = f"{runs // MOST_REAL_RUNS // 2 * COPY_INTERVAL_MS}ms"
    with ThreadPoolExecutor() as pool:
        pruning = pool.submit(flowd.json, "prune", "--older-than", age)
        times = runs_beside(flowd, pruning)
    table = Figures(f"Pruning {pruning.result()['runs']:,} runs")
    table.figure("Time taken, s", sum(times) / 1000)
    table.figure(f"Mean of {len(times):,} new runs meanwhile, ms", sum(times) / len(times))
    table.figure("The longest that one was held up, ms", max(times) - usual, Target(at_most=50))
    return table


def run(scale: Scale) -> Iterator[Table]:
    few, many = MOST_REAL_RUNS, scale.size(1_000_000)
    table = Ratios("As history grows, ms", f"{few:,} runs", f"{many:,} runs")
    with flowd_with_history(few) as small, flowd_with_history(many) as large:
        on_small, on_large = reads(small), reads(large)
        yield measure_stats(large, many, scale)
        for label in on_small:
            compare(table, label, [on_small[label], on_large[label]], scale)
        compare_admission(table, [small, large], scale)
        compare_start(table, [small, large], scale)
        yield table
        yield prune_half(large, many, scale)
