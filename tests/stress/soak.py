"""Many runs over HTTP, after which the daemon must hold no more than it did early on.

usage (from tests/): python3 -m stress.soak [--runs N]
"""

import argparse
import contextlib
import http.client
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stress.limits import fresh_home
from support.home import until
from support.server import Server

CALLERS = 16
ROUNDS = 10
LARGEST_WAL = 32 << 20
QUICK = {"steps": [{"run": ["echo", "hello"]}]}
VARIED = {
    "retry": {"attempts": 2, "backoff_seconds": [0]},
    "steps": [
        {"parallel": [{"flow": "quick"}, {"run": "seq 5000"}]},
        {"run": "touch $FLOW_SANDBOX_DIR/file; exit 1"},
    ],
}


def call_repeatedly(server, token, count):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    with contextlib.closing(connection):
        for number in range(count):
            flow, status = ("varied", "FAILED") if number % 50 == 0 else ("quick", "SUCCEEDED")
            body = json.dumps({"flow": flow, "input": {"number": number}})
            headers = {"Authorization": f"Bearer {token}"}
            connection.request("POST", "/v1/runs?wait=true", body, headers)
            run = json.load(connection.getresponse())
            assert run["status"] == status, run


def holdings(server):
    process = Path(f"/proc/{server.process.pid}")

    def descriptors():
        with contextlib.suppress(FileNotFoundError):
            return [os.readlink(link) for link in (process / "fd").iterdir()]

    def at_rest():
        links = descriptors()
        return links and sum(link.startswith("socket:") for link in links) < CALLERS and links

    links = until(at_rest, "the connections to close")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return {
        "memory KiB": int(status["VmRSS"].split()[0]),
        "descriptors": len(links),
        "threads": int(status["Threads"]),
        "processes": len(server.home.processes()),
        "WAL bytes": (server.home.path / "flowd.db-wal").stat().st_size,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    each = parser.parse_args().runs // (ROUNDS * CALLERS)
    with fresh_home() as home, ThreadPoolExecutor(CALLERS) as pool:
        server = Server(home)
        home.ctl("apply", home.write("quick.json", QUICK), home.write("varied.json", VARIED))
        token = server.token()
        samples = []
        for done in range(1, ROUNDS + 1):
            list(pool.map(call_repeatedly, [server] * CALLERS, [token] * CALLERS, [each] * CALLERS))
            samples.append(holdings(server))
            print(f"{done * each * CALLERS:,} runs: {samples[-1]}", flush=True)
    # Caches and pools fill during the first rounds.
    for what, last in samples[-1].items():
        assert last <= 1.15 * max(sample[what] for sample in samples[:3]) + 2, f"{what} grew"
    assert samples[-1]["WAL bytes"] <= LARGEST_WAL


if __name__ == "__main__":
    main()
