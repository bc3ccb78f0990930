"""Whether anything slows down as history grows from 1,000 runs to 1,000,000."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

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


def measure_stats(flowd: Flowd, runs: int, scale: Scale) -> Table:
    table = Figures(f"With {runs:,} runs, ms")
    table.figure("The first `stats`, which sums what is left", time_ms(partial(flowd.ctl, "stats")))
    for command in ("stats", "stats frequent --since 90d", "ps"):
        action = partial(flowd.ctl, *command.split())
        table.figure(f"`{command}`", median_ms(action, scale.seconds(1)), Target(at_most=200))
    return table


def prune_half(flowd: Flowd, runs: int, scale: Scale) -> Table:
    new_run = partial(flowd.run, ONE_STEP)
    usual = median_ms(new_run, scale.seconds(1))
    age = f"{runs // MOST_REAL_RUNS // 2 * COPY_INTERVAL_MS}ms"
    with ThreadPoolExecutor() as pool:
        pruning = pool.submit(flowd.json, "prune", "--older-than", age)
        times = [time_ms(new_run)]
        while not pruning.done():
            times.append(time_ms(new_run))
    table = Figures(f"Pruning {pruning.result()['runs']:,} runs")
    table.figure("Time taken, s", sum(times) / 1000)
    table.figure(f"Mean of {len(times):,} new runs meanwhile, ms", sum(times) / len(times))
    table.figure("The longest that one was held up, ms", max(times) - usual, Target(at_most=50))
    return table


def run(scale: Scale) -> Iterator[Table]:
    few, many = MOST_REAL_RUNS, scale.size(1_000_000)
    table = Ratios("As history grows, ms", f"{few:,} runs", f"{many:,} runs")
    with flowd_with_history(few) as small, flowd_with_history(many) as large:
        yield measure_stats(large, many, scale)
        on_small, on_large = reads(small), reads(large)
        for label in on_small:
            compare(table, label, [on_small[label], on_large[label]], scale)
        compare_admission(table, [small, large], scale)
        compare_start(table, [small, large], scale)
        yield table
        yield prune_half(large, many, scale)
