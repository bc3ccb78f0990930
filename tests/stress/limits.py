"""Tries each stated limit under a 1 GB memory cap: the refusal past it, and the cost below it.

usage (from tests/): python3 -m stress.limits
"""

import contextlib
import http.client
import json
import resource
import tempfile
import time
from pathlib import Path

from support.home import Home, UnixConnection

NOTHING = {"sleep_seconds": 0}  # The engine's own cost, with no command's.
OVER_INPUT = {"steps": [{"for_each": "${{ input.list }}", **NOTHING}]}


def steps(count):
    return {"steps": [NOTHING] * count}, {}


def members(count):
    return {"steps": [{"parallel": [NOTHING] * count}]}, {}


def items(count):
    return OVER_INPUT, {"list": [0] * count}


def children(count):
    step = {"for_each": "${{ input.list }}", "flow": "leaf", "max_parallel": count}
    return {"steps": [step]}, {"list": [0] * count}


def children_side_by_side():
    return {"steps": [{"parallel": [{"flow": "leaf"}] * 20_001}]}, {}


def children_of_lists():
    inner, values = children(150)
    outer = {"for_each": "${{ input.list }}", "max_parallel": 150, "parallel": inner["steps"]}
    return {"steps": [outer]}, values


def yaml_steps(count):
    return "steps:\n" + "  - run: make\n" * count, {}


def yaml_values(count):
    return "steps: [{run: make}]\noutput:\n" + "  - x\n" * count, {}


def input_bytes(count):
    return {"steps": [NOTHING]}, {"text": "x" * count}


def definition_bytes(count):
    return {"steps": [{"if": "#" * count, **NOTHING}]}, {}


def nested_lists():
    step = NOTHING
    for _ in range(15):
        step = {"for_each": [0] * 10, "max_parallel": 10, "parallel": [step]}
    return {"steps": [step]}, {}


def alias_bomb():
    lines = ["a0: &a0 [x, x, x, x, x, x, x, x, x, x]"]
    lines += [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    return "steps: [{run: x}]\noutput:\n  " + "\n  ".join(lines), {}


def calling_itself(width):
    return {"name": "flow", "steps": [{"parallel": [{"flow": "flow"}] * width}]}, {}


def wide_groups():
    step = {"for_each": "${{ input.list }}", "parallel": [NOTHING] * 5000}
    return {"steps": [step]}, {"list": [0] * 5000}


# For each limit: a way past it, the exit code, and part of the message.
PAST = {
    "definition size": (lambda: definition_bytes(17 << 20), 2, "16 MiB"),
    "definition nesting": (lambda: ("steps: " + "[" * 100_000, {}), 2, "60"),
    "aliases": (alias_bomb, 2, "alias"),
    "steps": (lambda: steps(200_001), 2, "200"),
    "steps in YAML": (lambda: yaml_steps(200_001), 2, "400000 keys"),
    "values in YAML": (lambda: yaml_values(2_000_001), 2, "400000 keys"),
    "input size": (lambda: input_bytes(9 << 20), 2, "8 MiB"),
    "input nesting": (lambda: ({"steps": [NOTHING]}, '{"a":' * 100_000), 2, "60"),
    "for_each items": (lambda: items(100_001), 1, "the limit is 100000"),
    "nested for_each": (nested_lists, 1, "the limit is 250000"),
    "child depth": (lambda: calling_itself(1), 1, "16 deep"),
    "children at once": (lambda: children(20_001), 1, "20000 child runs"),
    "branching recursion": (lambda: calling_itself(10), 1, "16 deep"),
    "steps in a for_each": (wide_groups, 1, "the limit is 250000"),
    "children in a parallel": (children_side_by_side, 1, "20000 child runs"),
    "children in nested lists": (children_of_lists, 1, "20000 child runs"),
}
BELOW = {
    steps: 10_000,
    members: 10_000,
    items: 10_000,
    children: 1_000,
    input_bytes: 800_000,
    definition_bytes: 1_500_000,
}


def try_flow(home, flow, values):
    """Gives how `flowctl run` ended, and the seconds that it took."""
    home.ctl("apply", home.write("leaf.json", {"steps": [NOTHING]}))
    file = home.write("flow.yaml" if isinstance(flow, str) else "flow.json", flow)
    (home.work / "input").write_text(values if isinstance(values, str) else json.dumps(values))
    began = time.monotonic()
    result = home.ctl("run", file, "--input", "@input", "--quiet", code=None)
    return result, time.monotonic() - began


def check_refusal(home, limit):
    make, code, message = PAST[limit]
    result, seconds = try_flow(home, *make())
    assert result.returncode == code and message in result.stderr, result.stderr[-2000:]
    return seconds


def peak_megabytes(home):
    status = Path(f"/proc/{home.daemon_pid()}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


@contextlib.contextmanager
def fresh_home():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Home(Path(folder))) as home:
        yield home


def check_waiters(home):
    """Opens streams until one is refused. Gives how many were served, and that one's wait."""
    home.serve()
    with contextlib.ExitStack() as held:
        for served in range(4097):
            began = time.monotonic()
            connection = UnixConnection(home.path / "flowd.sock")
            held.callback(connection.close)
            with contextlib.suppress(BrokenPipeError):
                connection.request("GET", "/v1/changes")
            reply = http.client.HTTPResponse(connection.sock)
            reply.begin()
            if reply.status != 200:
                assert reply.status == 503 and b"too_many_waiters" in reply.read()
                return served, time.monotonic() - began
    raise AssertionError("no waiter was refused")


def main():
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    for limit in PAST:
        with fresh_home() as home:
            seconds = check_refusal(home, limit)
            print(f"past {limit}: refused in {seconds:.2f} s; flowd {peak_megabytes(home)} MB")
    with fresh_home() as home:
        print("past {:,} waiters: refused in {:.3f} s".format(*check_waiters(home)))
    for make, usual in BELOW.items():
        for count in (usual, 10 * usual):
            with fresh_home() as home:
                result, seconds = try_flow(home, *make(count))
                assert result.returncode == 0, result.stderr[-2000:]
                print(
                    f"{count:,} {make.__name__}: {seconds:.2f} s; flowd {peak_megabytes(home)} MB"
                )


if __name__ == "__main__":
    main()
