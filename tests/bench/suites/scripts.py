"""`flowctl exec` and `run` in a script, beside flock, timeout, a plain pipe and cat."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

from bench.engines.base import ONE_STEP, Argv
from bench.engines.flowd import FLOWCTL, Flowd, started_flowd
from bench.measure import Action, Scale, medians_ms, time_ms, until
from bench.processes import peak_memory_mb
from bench.report import FLAT, Ratios, Table, Target

MB = 1_000_000
AS_FAST_AS_FLOCK = Target(at_most=1.3)
LOCKED: Argv = [FLOWCTL, "exec", "--name", "lock", "--max-concurrent", "1", "--wait-for-slot"]


def added_latency(flowd: Flowd, scale: Scale) -> Table:
    wrappers: dict[str, Argv] = {
        "flock": ["flock", flowd.folder / "lock"],
        "timeout": ["timeout", "60"],
        "flowctl exec": [FLOWCTL, "exec", "--"],
        "flowctl exec --max-concurrent 1 --timeout 60": [*LOCKED, "--timeout", "60", "--"],
    }
    commands = [flowd.command(ONE_STEP), *([*w, "/bin/true"] for w in [[], *wrappers.values()])]
    whole_run, bare, *wrapped = medians_ms(
        [partial(flowd.call, *argv) for argv in commands], scale.seconds(5)
    )
    table = Ratios("What a wrapper adds to a command, ms", "One `flowctl run`", "Added")
    for name, total in zip(wrappers, wrapped):
        target = Target(at_most=1) if name.startswith("flowctl") else None
        table.ratio(f"`{name}`", whole_run, total - bare, target)
    return table


def beside_flock_with_timeout(flowd: Flowd, scale: Scale) -> Table:
    plain: Argv = ["flock", flowd.folder / "lock", "timeout", "60", "/bin/true"]
    ours: Argv = [*LOCKED, "--timeout", "60", "--", "/bin/true"]
    calls = [partial(flowd.call, *argv) for argv in (plain, ours)]

    def after_idling(call: Action) -> float:
        time.sleep(scale.seconds(10))
        return time_ms(call)

    table = Ratios("A command under a lock and a deadline, ms", "`flock timeout`", "`flowctl exec`")
    busy = medians_ms([*calls], scale.seconds(5))
    table.ratio("One after another", busy[0], busy[1], AS_FAST_AS_FLOCK)
    idle = [statistics.median(after_idling(call) for _ in range(3)) for call in calls]
    table.ratio("After ten idle seconds", idle[0], idle[1], AS_FAST_AS_FLOCK)
    return table


def throughput(flowd: Flowd, scale: Scale) -> Table:
    megabytes = scale.size(1000)
    source = f"head -c {megabytes * MB} /dev/zero"
    flowd.write("talks", [{"run": source}])
    count = f"wc -c | grep -qx {megabytes * MB}"
    rows = [
        (
            "Through `exec`, beside a plain pipe",
            [f"{source} | cat | {count}", f"{source} | flowctl exec -- cat | {count}"],
            Target(at_least=0.9),
        ),
        (
            "Stored and relayed by `run`, beside `cat > file`",
            [f"{source} | cat > $(mktemp)", f"flowctl run talks.json | {count}"],
            Target(at_least=0.33),
        ),
    ]
    table = Ratios(f"Moving {megabytes:,} MB, in MB a second", "Plain", "flowctl")
    for label, scripts, target in rows:
        plain, ours = medians_ms([partial(flowd.shell, s) for s in scripts], scale.seconds(6))
        table.ratio(label, megabytes / plain * 1000, megabytes / ours * 1000, target)
    return table


def relay_memory_mb(megabytes: int) -> float:
    """The peaks of flowctl, the daemon and the supervisor, read while the step still runs."""
    with started_flowd() as flowd:
        flow = flowd.write("talks", [{"run": f"head -c {megabytes * MB} /dev/zero; sleep 1h"}])
        relayed = flowd.folder / "relayed"
        flowd.spawn(FLOWCTL, "run", flow, stdout=relayed)
        until(lambda: relayed.stat().st_size == megabytes * MB, "the output")
        return peak_memory_mb(flowd.processes())


def run(scale: Scale) -> Iterator[Table]:
    with started_flowd() as flowd:
        yield added_latency(flowd, scale)
        yield beside_flock_with_timeout(flowd, scale)
        yield throughput(flowd, scale)
    large = scale.size(1000)
    memory = Ratios("Peak memory while `run` relays, MB", f"{large // 10} MB", f"{large:,} MB")
    memory.ratio("All processes", relay_memory_mb(large // 10), relay_memory_mb(large), FLAT)
    yield memory
