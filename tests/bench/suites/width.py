"""Commands and routes, on small inputs and on large ones."""

import contextlib
import hmac
import json
import shlex
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from bench.engines.base import Shape
from bench.engines.flowd import TRUE, Flowd, started_flowd, steps_of
from bench.measure import Action, Scale, medians_ms
from bench.report import Figures, Ratios, Table

# Actions in order, which leave the daemon ready to go through them again.
Cycle = dict[str, Action]
APPROVAL = {"approval": {"message": "Go?"}}
MIB = 2**20


def commands(flowd: Flowd, *lines: str) -> Cycle:
    return {line: partial(flowd.ctl, *shlex.split(line)) for line in lines}


def route(flowd: Flowd, line: str, body: object = None) -> Cycle:
    method, path = line.split()
    return {line: partial(flowd.client().fetch, method, path, body)}


def long_file(flowd: Flowd, steps: int) -> Cycle:
    flowd.write("long", [APPROVAL, *steps_of(Shape(steps))])
    return (
        commands(flowd, "validate long.json", "graph long.json", "apply long.json", "export long")
        | commands(flowd, "limits long --max-concurrent 5", "limits long", "flows", "versions long")
        | commands(flowd, "run long.json --dry-run", "run long.json --dry-run --only s1")
        | route(flowd, "GET /v1/flows/long")
        | commands(flowd, "run long.json --detach", "show last")
        | route(flowd, "GET /v1/waiting")
        | commands(flowd, "reject last", "retry last --detach", "cancel last", "delete long")
    )


def long_run(flowd: Flowd, steps: int) -> Cycle:
    flowd.ctl("run", flowd.write("long", steps_of(Shape(steps, parallel=True))))
    return (
        commands(flowd, "runs", "show last", "show last --json", "wait last")
        | commands(flowd, "logs last", "logs last --step s0", "backup backup.db")
        | commands(flowd, "logs last --timestamps", "stats", "stats long")
        | route(flowd, "GET /v1/runs/last")
        | route(flowd, "GET /v1/runs/last/stream")
    )


def crowded(flowd: Flowd, count: int) -> Cycle:
    """So many requests wait for a slot, and so many steps for a pool."""
    flowd.ctl("pool", "set", "db", "1")
    each = {"for_each": list(range(count)), "max_parallel": count, "pool": "db", "run": "sleep 1h"}
    flowd.apply("busy", [each], run_limits={"max_concurrent_runs": 1, "on_limit": "queue"})
    client = flowd.client()
    for _ in range(count):
        client.fetch("POST", "/v1/runs", {"flow": "busy"})
    return (
        commands(flowd, "queue", "limits busy", "pool list", "pool set db 1", "ps", "show last")
        | commands(flowd, "drain", "resume")
        | route(flowd, "GET /v1/queue")
        | route(flowd, "GET /v1/pools")
        | route(flowd, "GET /v1/ps")
        | route(flowd, "GET /v1/leases")
    )


def past_slots(flowd: Flowd, days: int) -> Cycle:
    """After the first time, every slot has succeeded and is passed over."""
    flowd.apply("daily", [TRUE], triggers=[{"name": "at", "cron": "0 3 * * *", "timezone": "UTC"}])
    first = date(2020, 1, 1)
    fill = ["backfill", "daily", "--from", str(first), "--to", str(first + timedelta(days))]
    flowd.ctl(*fill)
    return {"backfill": partial(flowd.ctl, *fill)} | commands(flowd, "runs --since 1h", "stats")


def rows(size: int) -> dict[str, list[str]]:
    """Just under that many bytes of JSON, in short strings: they cost more than one long one."""
    return {"rows": [f"{index:012}" for index in range(max(1, size // 16 - 16))]}


def signed_hook(flowd: Flowd, flow: str, payload: object) -> Action:
    hook = flowd.json("trigger", "add", flow, "--webhook", "github")
    digest = hmac.digest(hook["secret"].encode(), json.dumps(payload).encode(), "sha256").hex()
    client, ids = flowd.client(), iter(range(1_000_000))

    def post() -> None:
        headers = {"X-Hub-Signature-256": f"sha256={digest}", "X-GitHub-Delivery": str(next(ids))}
        client.fetch("POST", hook["path"], payload, **headers)

    return post


def large_input(flowd: Flowd, size: int) -> Cycle:
    data = rows(size)
    Path("input.json").write_text(json.dumps(data))
    copy = {"name": "copy", "run": 'cat "$FLOW_INPUT" > "$FLOW_OUTPUT"'}
    flowd.apply("takes", [TRUE], triggers=[{"name": "on", "event": "rows"}])
    flowd.apply("echoes", [copy], output={"rows": "${{ steps.copy.output.rows }}"})
    flowd.apply("pauses", [{"pause": {"signal": "go", "correlation": "c"}}])
    return (
        commands(flowd, "run takes --input @input.json", "run echoes --input @input.json")
        | commands(flowd, "show last", "show last --json", "runs", "run pauses --detach")
        | route(flowd, "POST /v1/signals", {"name": "go", "correlation": "c", "payload": data})
        | route(flowd, "POST /v1/workflows/events", {"type": "rows", "payload": rows(size // 4)})
        | {"POST /v1/workflows/hooks/ID": signed_hook(flowd, "takes", data)}
        | commands(flowd, "deliveries")
        | route(flowd, "POST /v1/runs?wait=true", {"flow": "takes", "input": data})
    )


def large_log(flowd: Flowd, size: int) -> Cycle:
    flowd.apply("talks", [{"run": f"head -c {size} < <(yes a line in the log of a long build)"}])
    return commands(flowd, "run talks", "logs last", "show last", "prune --older-than 1ms")


def secrets(flowd: Flowd, count: int, log_bytes: int) -> Cycle:
    names = [f"SECRET_{index}" for index in range(count)]
    for name in names:
        value = hmac.digest(b"", name.encode(), "sha1").hex()
        flowd.client().fetch("PUT", f"/v1/secrets/{name}", {"value": value})
    flowd.shell(f"head -c {log_bytes * 3 // 4} /dev/urandom | base64 > text")
    flowd.apply("quiet", [TRUE], secrets=names)
    flowd.apply("talks", [{"run": ["cat", "text"]}], secrets=names)
    return commands(flowd, "secret list", "run quiet", "run talks")


def the_rest(flowd: Flowd, _: int) -> Cycle:
    flowd.apply("asks", [APPROVAL])
    verbs = [f"trigger {verb} hook" for verb in ("show", "pause", "resume", "rotate", "remove")]
    return (
        commands(flowd, "--version", "--help", "cron '*/5 9-17 * * 1-5'", "daemon status")
        | commands(flowd, "run asks --detach", "approve last", "exec -- /bin/true")
        | commands(flowd, "signal go --correlation c", "event unheard")
        | commands(flowd, "trigger add asks --webhook standard --name hook", "trigger list", *verbs)
        | commands(flowd, "token create --name ci", "token list", "token revoke ci")
        | route(flowd, "PUT /v1/secrets/NAME", {"value": "a secret value"})
        | commands(flowd, "secret remove NAME")
        | route(flowd, "GET /metrics")
        | route(flowd, "GET /healthz")
    )


def time_cycle(case: Callable[[Flowd, int], Cycle], size: int, scale: Scale) -> dict[str, float]:
    with started_flowd() as flowd, contextlib.chdir(flowd.folder):
        cycle = case(flowd, size)
        times = medians_ms(list(cycle.values()), scale.seconds(1))
    return {f"`{line}`": ms for line, ms in zip(cycle, times)}


def run(scale: Scale) -> Iterator[Table]:
    log_bytes = scale.size(100_000_000)
    masked = partial(secrets, log_bytes=log_bytes)
    cases: list[tuple[str, Callable[[Flowd, int], Cycle], int, int, str]] = [
        ("A long file", long_file, 10, scale.size(10_000), "steps"),
        ("A long run that has ended", long_run, 10, scale.size(10_000), "steps"),
        ("Many waiting", crowded, 10, scale.size(1000), "waiting"),
        ("Slots of a schedule that have run", past_slots, 10, scale.size(1000), "slots"),
        ("A large input (a quarter of it, for an event)", large_input, 300, MIB, "bytes"),
        ("A large log", large_log, 1000, scale.size(1_000_000_000), "bytes"),
        (f"Secrets, where `talks` prints {log_bytes:,} bytes", masked, 0, 100, "secrets"),
    ]
    for title, case, small, large, unit in cases:
        table = Ratios(f"{title}, ms", f"{small:,} {unit}", f"{large:,} {unit}")
        on_small, on_large = time_cycle(case, small, scale), time_cycle(case, large, scale)
        for line in on_small:
            table.ratio(line, on_small[line], on_large[line])
        yield table
    rest = Figures("Other commands and routes, ms")
    for line, ms in time_cycle(the_rest, 0, scale).items():
        rest.figure(line, ms)
    yield rest
