"""`flowctl test` on many cases, and a repeated `flowctl once`."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from bench.engines.base import ONE_STEP
from bench.engines.flowd import TRUE, Flowd, started_flowd
from bench.measure import Scale, median_ms, medians_ms
from bench.report import Figures, Ratios, Table, Target

STEPS = 20


def slow_steps() -> list[Any]:
    """Every fifth step waits: for an approval, or through a long sleep."""
    waits: list[dict[str, Any]] = [{"approval": {}}, {"sleep_seconds": "1d"}]
    return [
        {"name": f"s{index}", **(waits[index // 5 % 2] if index % 5 == 4 else TRUE)}
        for index in range(STEPS)
    ]


def test_time(scale: Scale) -> Table:
    count = scale.size(100)
    answer = {"approve": True, "after": "2d"}
    case = {
        "mock": {"s0": [{"exit": 1}, {"output": {"sha": "abc"}}], "s4": answer, "s14": answer},
        "expect": {"ran": [f"s{index}" for index in range(STEPS)], "elapsed": "6d30s"},
    }
    with Flowd() as flowd:
        flow = flowd.write("slow", slow_steps())
        flow.with_suffix(".test.json").write_text(json.dumps({"tests": [case] * count}))
        took = median_ms(partial(flowd.ctl, "test", flow), scale.seconds(4))
    table = Figures(f"`flowctl test` on a flow of {STEPS} steps that waits for six days, ms")
    table.figure(f"{count} cases", took, Target(at_most=1000))
    return table


def repeat_time(scale: Scale) -> Table:
    with started_flowd() as flowd:
        flowd.run(ONE_STEP)
        once = partial(flowd.ctl, "once", "key", "--", "echo", "done")
        once()
        listing = partial(flowd.ctl, "runs", "--limit", "1")
        listed, repeated = medians_ms([listing, once], scale.seconds(4))
    table = Ratios("A checkpoint that is stored, ms", "`flowctl runs --limit 1`", "`flowctl once`")
    table.ratio("One call", listed, repeated, Target(at_most=1.5))
    return table


def run(scale: Scale) -> Iterator[Table]:
    yield test_time(scale)
    yield repeat_time(scale)
