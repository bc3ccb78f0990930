"""What one very large run costs the small runs beside it."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from functools import partial

from bench.engines.base import ONE_STEP
from bench.engines.flowd import TRUE, Flowd, started_flowd
from bench.measure import Action, Scale, time_ms
from bench.processes import memory_mb, peak_memory_mb
from bench.report import Figures, Table, Target

TIMER_MS = 50


def records(count: int) -> list[dict[str, object]]:
    return [{"path": f"src/f{index}.c", "size": index} for index in range(count)]


def run_with_input(flowd: Flowd, steps: list[object], given: object, code: int = 0) -> Action:
    path = flowd.folder / "input.txt"
    path.write_text(json.dumps(given))
    flow = flowd.write("load", steps)
    return partial(flowd.ctl, "run", "--quiet", flow, "--input", f"@{path}", code=code)


def children(count: int, input_records: int, flowd: Flowd) -> Action:
    flowd.write("child", [TRUE])
    step = {"for_each": list(range(count)), "max_parallel": count, "flow": "child.json"}
    step["input"] = "${{ input }}"
    return run_with_input(flowd, [step], {"data": records(input_records)})


def outputs(count: int, items: int, flowd: Flowd) -> Action:
    (flowd.folder / "output.txt").write_text(json.dumps({"tag": "x", "data": records(6000)}))
    names = [f"s{index}" for index in range(count)]
    steps: list[object] = [{"name": name, "run": "cp output.txt $FLOW_OUTPUT"} for name in names]
    tags = ["${{ steps.%s.output.tag }}" % name for name in names]
    steps.append({"for_each": list(range(items)), "max_parallel": items, "run": ["true", *tags]})
    return run_with_input(flowd, steps, {})


def wide(items: int, flowd: Flowd) -> Action:
    step = {"for_each": "${{ input.items }}", "max_parallel": items, "run": ["sleep", "0.2"]}
    return run_with_input(flowd, [step], {"items": list(range(items))})


def timers(items: int, flowd: Flowd) -> Action:
    step = {"for_each": "${{ input.items }}", "max_parallel": items, "sleep_seconds": 1}
    return run_with_input(flowd, [step], {"items": list(range(items))})


def shows(callers: int, items: int, flowd: Flowd) -> Action:
    step = {"for_each": "${{ input.items }}", "sleep_seconds": 0}
    run_with_input(flowd, [step], {"items": list(range(items))})()
    run_id = flowd.json("runs", "--limit", "1")[0]["id"]

    def show_at_once() -> None:
        with ThreadPoolExecutor(callers) as pool:
            list(pool.map(lambda _: flowd.ctl("show", run_id), range(callers)))

    return show_at_once


def refused_body(size: int, flowd: Flowd) -> Action:
    body = b'{"flow": "x", "input": {"a": [' + b"[]," * (size // 3) + b"0]}}"

    def send() -> None:
        client = flowd.client()
        client.request("POST", "/v1/runs", body, {"Content-Type": "application/json"})
        assert client.getresponse().status in (400, 413)

    return send


def endless(items: int, flowd: Flowd) -> Action:
    """Each child makes more steps, and none ever runs a command."""
    flowd.write("child", [{"for_each": list(range(1000)), "sleep_seconds": 0}])
    step = {"for_each": list(range(items)), "flow": "child.json"}
    return run_with_input(flowd, [step], {}, code=1 if items >= 250 else 0)


def loads(scale: Scale) -> dict[str, Callable[[Flowd], Action]]:
    size = scale.size
    return {
        "100 children with a 2 MB input": partial(children, size(100), size(50_000)),
        "1,000 children with a 2 MB input": partial(children, size(1000), size(50_000)),
        "100 children with a 7 MB input": partial(children, size(100), size(190_000)),
        "200 items that read 9 large outputs": partial(outputs, 9, size(200)),
        "2,000 items that read 90 large outputs": partial(outputs, size(90), size(2000)),
        "A refused 40 MB body": partial(refused_body, size(40_000_000)),
        "4 `show`s of 100,000 items": partial(shows, 4, size(100_000)),
        "2,000 commands at once": partial(wide, size(2000)),
        "20,000 commands at once": partial(wide, size(20_000)),
        "100,000 timers": partial(timers, size(100_000)),
        "250,000 steps with no command": partial(endless, size(300)),
    }


def timer_lateness_ms(flowd: Flowd) -> float:
    """From the time that was due to the news of the run's end."""
    run = flowd.client().json("POST", "/v1/runs?wait=true", {"flow": "timer"})
    began = datetime.fromisoformat(run["steps"][0]["started_at"]).timestamp()
    return (time.time() - began) * 1000 - TIMER_MS


def small_run_ms(flowd: Flowd) -> float:
    time.sleep(0.02)
    return time_ms(partial(flowd.run, ONE_STEP))


def worst_while(load: Future[object], probe: Callable[[], float]) -> float:
    worst = probe()
    while not load.done():
        worst = max(worst, probe())
    return worst


def run(scale: Scale) -> Iterator[Table]:
    speed = Figures("The slowest one-step run beside a load, ms")
    lateness = Figures("The latest timer beside a load, ms late")
    peak = Figures("The daemon's peak memory under a load, MB")
    after = Figures("The daemon's memory ten seconds after a load, MB")
    for label, prepare in loads(scale).items():
        with started_flowd() as flowd, ThreadPoolExecutor() as pool:
            flowd.apply("timer", [{"sleep_seconds": f"{TIMER_MS}ms"}])
            load = pool.submit(prepare(flowd))
            late = pool.submit(worst_while, load, partial(timer_lateness_ms, flowd))
            speed.figure(
                label, worst_while(load, partial(small_run_ms, flowd)), Target(at_most=100)
            )
            lateness.figure(label, late.result(), Target(at_most=50))
            load.result()
            peak.figure(label, peak_memory_mb({flowd.pid}), Target(at_most=300))
            time.sleep(scale.seconds(10))
            after.figure(label, memory_mb({flowd.pid}), Target(at_most=40))
    yield from (speed, lateness, peak, after)
