"""How fast refusals are answered, and whether a flood of them delays running flows."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.engines.base import Shape
from bench.engines.flowd import Flowd, started_flowd
from bench.measure import Scale, median_ms, until
from bench.report import FLAT, Figures, Ratios, Table, Target
from bench.web import Client, Request, wrk

# Each connection pauses for 1 to 2 ms between requests, which gives some 10,000 a second.
PACED_CONNECTIONS = 16


def exhaust(flowd: Flowd, request: Request) -> None:
    """Sends a request until it is refused."""
    client = Client(flowd.port)

    def refused() -> bool:
        client.begin("POST", request.path, request.body, **request.headers)
        reply = client.getresponse()
        return request.reply_holds.encode() in reply.read() and reply.status == request.status

    until(refused, f"a refusal of {request.path}")


def run_limit(flowd: Flowd) -> Request:
    flowd.apply("held", [{"pause": {"signal": "go"}}], run_limits={"max_concurrent_runs": 1})
    return Request("/v1/runs", {"flow": "held"}, 429, "run_limit", flowd.auth)


def rate_limit(flowd: Flowd) -> Request:
    return Request("/v1/workflows/events", {"type": "unheard"}, 429, "error", flowd.auth)


def run(scale: Scale) -> Iterator[Table]:
    rates = Figures("Refusals a second, over TCP")
    delay = Ratios("A chain of 100 steps beside a flood of refusals, ms", "Alone", "In the flood")
    seconds = max(1, scale.seconds(4))
    for label, prepare in ("By a run limit", run_limit), ("By a rate limit", rate_limit):
        with started_flowd() as flowd, ThreadPoolExecutor() as pool:
            request = prepare(flowd)
            exhaust(flowd, request)
            rates.figure(label, wrk(flowd.port, request, seconds, 32), Target(at_least=10_000))
            chain = partial(flowd.run, Shape(scale.size(100)))
            alone = median_ms(chain, seconds / 2)
            flood = pool.submit(wrk, flowd.port, request, seconds, PACED_CONNECTIONS, pause_ms=1)
            flooded = median_ms(chain, seconds * 0.9)
            delay.ratio(f"{label}, {flood.result():,.0f} a second", alone, flooded, FLAT)
    yield rates
    yield delay
