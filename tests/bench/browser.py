"""A Chromium tab, driven over WebDriver's HTTP protocol."""

import shutil
from typing import Any

from bench.engines.base import Engine
from bench.measure import until
from bench.web import Client, free_ports
from support.chromium import chromium_flags

# In every page from its start, so that the driver's own delays are not counted.
PROBE = """
window.probe = {longestTask: 0, firstRow: 0};
performance.setResourceTimingBufferSize(1e6);
new PerformanceObserver((tasks) => {
  probe.longestTask = Math.max(probe.longestTask, ...tasks.getEntries().map((t) => t.duration));
}).observe({type: "longtask"});
new MutationObserver(() => {
  if (!probe.firstRow && document.querySelector("[data-row]")) probe.firstRow = performance.now();
}).observe(document, {childList: true, subtree: true});
"""

AWAIT_TEXT = """
const [selector, text, done] = arguments;
const check = () => {
  if (document.querySelector(selector)?.textContent.includes(text)) done(observer.disconnect());
};
const observer = new MutationObserver(check);
observer.observe(document, {childList: true, characterData: true, subtree: true});
check();
"""


class Browser:
    """It ends with the engine that it is started beside."""

    def __init__(self, engine: Engine) -> None:
        [port] = free_ports(1)
        engine.spawn("chromedriver", f"--port={port}")
        self.client = Client(port)
        until(lambda: self.client.json("GET", "/status"), "chromedriver")
        flags = [*chromium_flags(engine.folder / "profile"), "--window-size=1280,900"]
        wanted = {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
            "timeouts": {"script": 120_000},
        }
        session = self.client.json("POST", "/session", {"capabilities": {"alwaysMatch": wanted}})
        self.session = f"/session/{session['value']['sessionId']}"
        install = "Page.addScriptToEvaluateOnNewDocument"
        self.ask("goog/cdp/execute", cmd=install, params={"source": PROBE})

    def ask(self, command: str, **body: object) -> Any:
        return self.client.json("POST", f"{self.session}/{command}", body)["value"]

    def load(self, url: str) -> None:
        self.ask("url", url="about:blank")
        self.ask("url", url=url)

    def see(self, selector: str, text: str = "") -> None:
        self.ask("execute/async", script=AWAIT_TEXT, args=[selector, text])

    def number(self, expression: str) -> float:
        return float(self.ask("execute/sync", script=f"return {expression}", args=[]))
