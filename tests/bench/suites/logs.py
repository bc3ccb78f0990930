"""What times add to a log, and searching 1 GB of logs beside grep."""

from collections.abc import Iterator
from functools import partial

from bench.engines.flowd import started_flowd
from bench.measure import Scale, medians_ms, until
from bench.report import Figures, Ratios, Table, Target

LINE = "2027-01-01 12:00:00 INFO worker %.0f fetched a page of orders from the upstream service"
PATTERNS = ["ECONNRESET", "timed? ?out after [0-9]+", "ERROR|FATAL"]
FILE_HEAD_BYTES = 512


def run(scale: Scale) -> Iterator[Table]:
    with started_flowd() as flowd:
        plain = flowd.home.parent / "plain.log"
        flowd.shell(f"seq -f '{LINE}' {max(scale.size(11_000_000), 1000)} > {plain}")
        flowd.shell(f"echo 'ERROR ECONNRESET: timed out after 30 s' >> {plain}")
        flowd.apply("loud", [{"run": ["cat", str(plain)]}])
        flowd.ctl("run", "loud")
        until(lambda: any((flowd.home / "logs").iterdir()), "the log")
        stored = sum(
            log.stat().st_size - FILE_HEAD_BYTES for log in (flowd.home / "logs").iterdir()
        )
        size = Figures(f"A log of {plain.stat().st_size / 1e6:,.0f} MB")
        size.figure(
            "Added by times and framing, %",
            100 * (stored / plain.stat().st_size - 1),
            Target(at_most=5),
        )
        yield size

        # grep stops at the first match where its output is /dev/null.
        sink = flowd.home.parent / "matches"
        table = Ratios("Searching it, ms", "`grep -E`", "`logs --grep`")
        for pattern in PATTERNS:
            grep = partial(flowd.call, "grep", "-E", pattern, plain, stdout=sink)
            ours = partial(flowd.ctl, "logs", "--grep", pattern)
            theirs_ms, ours_ms = medians_ms([grep, ours], scale.seconds(5))
            table.ratio(f"`{pattern}`", theirs_ms, ours_ms, Target(at_most=2))
        yield table
