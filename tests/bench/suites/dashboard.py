"""The dashboard in Chromium, with 1,000,000 runs, a 100 MB log and a 1,000-step run."""

import statistics
import time
from collections.abc import Iterator

from bench.browser import Browser
from bench.engines.base import Shape
from bench.engines.flowd import Flowd, steps_of
from bench.history import flowd_with_history
from bench.measure import Scale, median_ms
from bench.report import FLAT, NONE, Figures, Ratios, Table, Target

REQUESTS = "performance.getEntriesByType('resource').length"
TYPE_NEEDLE = """(
  Object.assign(document.querySelector("[name=find]"), {value: "NEEDLE"})
    .dispatchEvent(new Event("input")),
  performance.now())"""
RESPONSIVE = Target(at_most=200)


def link(flowd: Flowd, path: str = "/runs") -> str:
    return str(flowd.json("ui")["url"]).replace("#/runs", f"#{path}")


def first_row_ms(browser: Browser, url: str) -> float:
    browser.load(url)
    browser.see("[data-row]")
    return browser.number("probe.firstRow")


def first_pages(browser: Browser, homes: list[Flowd], sizes: list[int], scale: Scale) -> Table:
    table = Ratios("The dashboard's first page, ms", *(f"{size:,} runs" for size in sizes))

    def compare(label: str, urls: list[str]) -> None:
        rounds = [[first_row_ms(browser, u) for u in urls] for _ in range(1 if scale.quick else 9)]
        small, large = (statistics.median(times) for times in zip(*rounds))
        table.ratio(label, small, large, FLAT)

    for path in ("/runs", "/flows", "/flows/frequent", "/triggers"):
        compare(f"`{path}`", [link(flowd, path) for flowd in homes])
    # The plots come in the same drawing as the flow's first row.
    flow_pages = [link(flowd, "/flows/frequent") for flowd in homes]
    compare("A flow with a month's plots", [f"{url}&since=30d" for url in flow_pages])
    browser.see(".choices [aria-current]", "Month")
    browser.see(".bars > div")
    return table


def watch(table: Figures, browser: Browser, flowd: Flowd, label: str, steps: list[object]) -> None:
    """Has the page open before the steps begin, and opens it again once they have ended."""
    flowd.apply("watched", [{"approval": {}}, *steps])
    run_id = flowd.json("run", "watched", "--detach")["id"]
    url = link(flowd, f"/runs/{run_id}")
    browser.load(url)
    browser.see(".answer")
    flowd.ctl("approve", run_id)
    browser.see("h1", "Succeeded")
    longest = browser.number("probe.longestTask")
    table.figure(f"{label}: longest freeze while it runs, ms", longest, RESPONSIVE)
    browser.load(url)
    # Both a line of the log and "No output" hold this letter.
    browser.see(".terminal", "o")
    table.figure(f"{label}: opening it afterwards, ms", browser.number("performance.now()"))


def search(table: Figures, browser: Browser, label: str) -> None:
    """In the log that is open, for what only its last line holds. The pause in typing counts."""
    began = browser.number(TYPE_NEEDLE)
    browser.see(".log-search", "1 of 1")
    browser.see(".marked", "needle")
    taken = browser.number("performance.now()") - began
    table.figure(f"{label}: searching it to the first match, ms", taken, Target(at_most=1000))


def updates(table: Figures, browser: Browser, flowd: Flowd, scale: Scale) -> None:
    first_row_ms(browser, link(flowd))
    # Long enough for the loads that follow connecting to be over.
    time.sleep(3)
    before = browser.number(REQUESTS)
    time.sleep(scale.seconds(10))
    table.figure("Requests while nothing changes", int(browser.number(REQUESTS) - before), NONE)
    client = flowd.client()

    def start_and_see() -> None:
        browser.see("tbody", client.json("POST", "/v1/runs", {"flow": "frequent"})["id"])

    shown = median_ms(start_and_see, scale.seconds(5))
    table.figure("From starting a run to its row, one after another, ms", shown)


def run(scale: Scale) -> Iterator[Table]:
    sizes = [scale.size(1000), scale.size(1_000_000)]
    with flowd_with_history(sizes[0]) as small, flowd_with_history(sizes[1]) as large:
        browser = Browser(large)
        yield first_pages(browser, [small, large], sizes, scale)

        table = Figures("The dashboard, open (a freeze under 50 ms counts as 0)")
        megabytes, steps = scale.size(100), scale.size(1000)
        flood = f"yes $'\\e[32mok\\e[0m {'x' * 70}' | head -c {megabytes}MB || true"
        watch(table, browser, large, f"A {megabytes} MB log", [{"run": f"{flood}; echo a needle"}])
        search(table, browser, f"A {megabytes} MB log")
        watch(table, browser, large, f"A run of {steps:,} steps", steps_of(Shape(steps)))
        updates(table, browser, large, scale)
        yield table
