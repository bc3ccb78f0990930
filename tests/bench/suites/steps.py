"""The cost of a step, from 100 to 10,000 steps in a flow."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bench.engines.base import Shape
from bench.engines.flowd import TRUE, started_flowd, steps_of
from bench.measure import Scale, median_ms
from bench.report import FLAT, Ratios, Table

FORMS: dict[str, Callable[[int], list[Any]]] = {
    "Chained": lambda count: steps_of(Shape(count)),
    "In `parallel`": lambda count: steps_of(Shape(count, parallel=True)),
    "In `for_each`": lambda count: [{"for_each": list(range(count)), **TRUE}],
}


def step_ms(form: str, count: int, scale: Scale) -> float:
    with started_flowd() as flowd:
        flow = flowd.write("steps", FORMS[form](count))
        return median_ms(partial(flowd.ctl, "run", flow), scale.seconds(2)) / count


def run(scale: Scale) -> Iterator[Table]:
    few, many = scale.size(100), scale.size(10_000)
    table = Ratios("The cost of a step, ms", f"{few:,} steps", f"{many:,} steps")
    for form in FORMS:
        table.ratio(form, step_ms(form, few, scale), step_ms(form, many, scale), FLAT)
    yield table
