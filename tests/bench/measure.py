"""Timing, and the sizes that a run of the benchmark uses."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

Action = Callable[[], object]
CALLERS = 8


@dataclass(frozen=True)
class Scale:
    """A quick run shrinks every size and time, only to check that the benchmark works."""

    quick: bool

    def size(self, full: int) -> int:
        return max(full // 100, min(full, 10)) if self.quick else full

    def seconds(self, full: float) -> float:
        return full / 10 if self.quick else full


def time_ms(action: Action) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def medians_ms(actions: list[Action], seconds: float) -> list[float]:
    """Times the actions in turn, so that drift hits all alike, for at least one round.
    The first quarter of the rounds is a warm-up."""
    deadline = time.monotonic() + seconds
    rounds: list[list[float]] = []
    while not rounds or time.monotonic() < deadline:
        rounds.append([time_ms(action) for action in actions])
    return [statistics.median(times) for times in zip(*rounds[len(rounds) // 4 :])]


def median_ms(action: Action, seconds: float) -> float:
    return medians_ms([action], seconds)[0]


def call_for(make_caller: Callable[[], Action], seconds: float) -> int:
    """Has several callers repeat an action at once, and returns how many calls they made."""
    deadline = time.monotonic() + seconds

    def repeat(action: Action) -> int:
        calls = 0
        while not calls or time.monotonic() < deadline:
            action()
            calls += 1
        return calls

    with ThreadPoolExecutor(CALLERS) as pool:
        return sum(pool.map(repeat, [make_caller() for _ in range(CALLERS)]))


def per_second(make_caller: Callable[[], Action], seconds: float) -> float:
    start = time.perf_counter()
    return call_for(make_caller, seconds) / (time.perf_counter() - start)


def until(ready: Action, what: str, seconds: float = 120) -> None:
    """Waits for ready() to be true. An OSError means not yet."""
    deadline = time.monotonic() + seconds
    cause = None
    while time.monotonic() < deadline:
        try:
            if ready():
                return
        except OSError as error:
            cause = error
        time.sleep(0.005)
    raise TimeoutError(f"gave up waiting for {what}") from cause
