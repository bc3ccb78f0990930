"""Every route, against docs/openapi.yaml, each scope and a second organization."""

import contextlib
import http.client
import json

import jsonschema
import pytest
import yaml

from support.home import ROOT, until
from support.server import Server

SPEC = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())
OPERATIONS = {
    (method.upper(), path): operation
    for path, item in SPEC["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}
SCOPES = ["read", "run", "signal", "approve", "admin"]
OWNED = {
    "name": "owned",
    "steps": [{"run": "echo private"}, {"approval": {"message": "private"}}],
    "triggers": [{"name": "owned", "event": "owned.event"}, {"cron": "@yearly", "timezone": "UTC"}],
}
QUERIES = {
    ("GET", "/v1/logs"): "?grep=private",
    ("GET", "/v1/flows/{flow}/slots"): "?from=2020-01-01&to=2022-01-01&trigger=cron1",
    ("POST", "/v1/drains"): "?flow=drained",
}
BODIES = {
    ("POST", "/v1/flows/{flow}/slots"): {"scheduled_at": "2020-01-01", "trigger": "cron1"},
    ("POST", "/v1/runs"): {"flow": "owned"},
    ("POST", "/v1/signals"): {"name": "go", "correlation": "any"},
    ("POST", "/v1/workflows/events"): {"type": "owned.event"},
    ("POST", "/v1/flows"): {"files": [{"path": "/new.yaml", "text": "steps: [run: 'true']"}]},
    ("PATCH", "/v1/flows/{flow}/limits"): {"max_concurrent_runs": 100},
    ("POST", "/v1/triggers"): {"flow": "owned", "cron": "@yearly"},
    ("PUT", "/v1/secrets/{name}"): {"value": "private"},
    ("POST", "/v1/leases"): {"name": "leased", "program": "true", "host": "h", "holder": "mine"},
    ("POST", "/v1/leases/{lease}/renew"): {"holder": "mine"},
    ("POST", "/v1/leases/{lease}/log"): {"holder": "mine", "bytes": "TwEAAAAK"},
    ("POST", "/v1/leases/{lease}/end"): {"holder": "mine", "ending": "exited"},
    ("PUT", "/v1/pools/{pool}"): {"size": 2},
    ("POST", "/v1/prune"): {"older_than": "1d"},
}


def scope_of(operation):
    return operation["security"][0]["token"][0] if operation["security"] else "public"


def resolved(node):
    """A node of the description, or the one that it refers to."""
    if "$ref" not in node:
        return node
    _, components, kind, name = node["$ref"].split("/")
    return SPEC[components][kind][name]


def alternatives(schema):
    """The schema, and those that it is made of."""
    yield schema
    for part in schema.get("allOf", []) + schema.get("anyOf", []):
        yield from alternatives(part)
    if "$ref" in schema:
        yield from alternatives(resolved(schema))


def undescribed(value, schemas, path=""):
    """The keys in a value that no schema names, where the schemas name the `properties`."""
    schemas = [part for schema in schemas for part in alternatives(schema)]
    if isinstance(value, list):
        for item in value:
            yield from undescribed(item, [s["items"] for s in schemas if "items" in s], path)
    known = [schema["properties"] for schema in schemas if "properties" in schema]
    if isinstance(value, dict) and known:
        for key, member in value.items():
            described = [properties[key] for properties in known if key in properties]
            if not described:
                yield f"{path}/{key}"
            yield from undescribed(member, described, f"{path}/{key}")


def check_against(schema, value):
    jsonschema.Draft202012Validator({**schema, "components": SPEC["components"]}).validate(value)
    assert not list(undescribed(value, [schema]))


class Owner:
    """The organization `owner`, with one of everything that a path can name."""

    def __init__(self, home):
        self.home = home
        self.server = Server(home)
        home.env["FLOW_ORG"] = "owner"
        home.ctl("apply", home.write("owned.json", OWNED))
        home.ctl("secret", "set", "OWNED", input="private")
        home.ctl("event", "owned.event")
        home.ctl("pool", "set", "owned", "1")
        self.admin = self.server.token("admin", "owner")
        home.ctl("apply", home.write("drained.json", {"steps": [{"run": "true"}]}))
        self.names = {
            "drain": home.json("drain", "drained")["id"],
            "flow": "owned",
            "name": "OWNED",
            "key": "owned",
            "pool": "owned",
            "lease": "none-1",
            "trigger": home.json("trigger", "add", "owned", "--webhook", "standard")["id"],
            "delivery": home.json("deliveries")[0]["id"],
            "token": home.json("token", "create")["id"],
        }
        self.start_run()

    def start_run(self):
        """Over the API, as a run that a shell started can be retried only from one."""
        started = self.server.http(self.admin, "POST", "/v1/runs", {"flow": "owned"})
        self.names["run"] = started[1]["id"]
        run = self.home.wait_status(self.names["run"], "WAITING_APPROVAL")
        self.names["attempt"] = run["steps"][0]["attempts"][0]["id"]

    def take_lease(self):
        self.json("POST", "/v1/leases")
        self.names["lease"] = self.json("GET", "/v1/leases")[1]["leases"][0]["id"]

    def ask(self, token, route, org="owner", body=None, query=""):
        """The status and text of a reply, which must fit its description. Of a stream, one line."""
        method, path = route
        headers = {"X-Flow-Org": org, **({"Authorization": f"Bearer {token}"} if token else {})}
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=60)
        with contextlib.closing(connection):
            body = body or BODIES.get(route)
            address = path.format(**self.names) + (query or QUERIES.get(route, ""))
            connection.request(method, address, body and json.dumps(body), headers)
            reply = connection.getresponse()
            kind = reply.headers.get_content_type()
            text = reply.readline() if kind == "application/x-ndjson" else reply.read()
        responses = OPERATIONS[route]["responses"]
        described = resolved(responses.get(str(reply.status)) or responses["default"])["content"]
        if "schema" in described[kind]:
            check_against(described[kind]["schema"], json.loads(text))
        return reply.status, text.decode()

    def json(self, method, path, body=None, query=""):
        status, text = self.ask(self.admin, (method, path), body=body, query=query)
        return status, json.loads(text)


@pytest.fixture
def owner(home):
    return Owner(home)


def test_the_description_has_exactly_the_routers_routes(home):
    assert home.json("daemon", "start")["version"] == SPEC["info"]["version"]
    served = {
        (route["method"], route["path"]): (route["scope"], route["socket_only"])
        for route in home.http("GET", "/v1")[1]["routes"]
    }
    assert served == {
        route: (scope_of(operation), operation.get("x-socket-only", False))
        for route, operation in OPERATIONS.items()
    }


def test_every_route_refuses_each_caller_without_its_scope(owner):
    tokens = {scope: owner.server.token(scope, "owner") for scope in SCOPES}
    for route, operation in OPERATIONS.items():
        needed = scope_of(operation)
        if needed == "public":
            continue
        assert [owner.ask(token, route)[0] for token in (None, "flow_wrong")] == [401] * 2, route
        for scope, token in tokens.items():
            if scope not in (needed, "admin") or operation.get("x-socket-only"):
                assert owner.ask(token, route)[0] == 403, (route, scope)
    assert {run["status"] for run in owner.home.json("runs")} == {"WAITING_APPROVAL"}


def test_every_route_serves_a_caller_with_only_its_scope(owner):
    owner.take_lease()
    tokens = {scope: owner.server.token(scope, "owner") for scope in SCOPES}
    # Deletions last, and of them the flow's, which takes its triggers along.
    for route in sorted(OPERATIONS, key=lambda r: (r[0] == "DELETE", r[1] == "/v1/flows/{flow}")):
        operation = OPERATIONS[route]
        if operation.get("x-socket-only"):
            continue
        if scope_of(operation) == "approve":
            owner.start_run()
        if route[1].endswith("/retry"):
            owner.home.wait_status(owner.names["run"], "CANCELLED")
        status, text = owner.ask(tokens.get(scope_of(operation)), route)
        assert status == 401 if "/hooks/" in route[1] else status < 300, (route, text)


def test_no_route_shows_or_changes_another_organizations_things(owner):
    owner.take_lease()
    stranger = owner.server.token("read,run,signal,approve", "stranger")
    before = [owner.home.json(command) for command in ("runs", "deliveries")]
    for route, operation in OPERATIONS.items():
        if scope_of(operation) in ("public", "admin"):
            continue
        status, text = owner.ask(stranger, route)
        if "{" in route[1] or route == ("POST", "/v1/runs"):
            assert status == 404, (route, text)
        else:
            assert status < 300, (route, text)
            for word in ("owner", '"owned"', "private", owner.names["run"]):
                assert word not in text, (route, text)
    assert before == [owner.home.json(command) for command in ("runs", "deliveries")]


def test_every_kind_of_step_and_event_fits_the_description(owner):
    owner.home.write("child.json", {"steps": [{"run": "echo child"}]})
    flaky = {"run": "exit 3", "retry": {"attempts": 2, "backoff_seconds": [3600]}}
    members = [
        {"for_each": [1, 2], "flow": "./child.json"},
        {"run": "exit 3", "retry": {"attempts": 1}, "continue_on_error": True},
        {"sleep_seconds": 3600},
        {"pause": {"signal": "go"}},
        {"approval": {"message": "go?"}},
        flaky,
    ]
    flow = {"steps": [{"parallel": members}, {"run": "true"}]}
    owner.names["run"] = owner.home.detach(owner.home.write("kinds.json", flow))

    def statuses():
        return {step["status"] for step in owner.json("GET", "/v1/runs/{run}")[1]["steps"]}

    until(lambda: statuses() >= {"RETRYING", "FAILED", "SUCCEEDED"}, "each step to settle")
    assert "PAUSED" in {step["status"] for step in owner.json("GET", "/v1/waiting")[1]["steps"]}
    connection = http.client.HTTPConnection("127.0.0.1", owner.server.port, timeout=60)
    with contextlib.closing(connection):
        address = f"/v1/runs/{owner.names['run']}/stream?follow=false"
        connection.request("GET", address, headers={"Authorization": f"Bearer {owner.admin}"})
        reply, seen = connection.getresponse(), set()
        while line := reply.readline():
            event = json.loads(line)
            check_against(SPEC["components"]["schemas"]["EventLine"], event)
            reply.read(event.get("bytes", 0))
            seen.add(event["event"])
    assert seen == {"run", "step", "attempt_started", "output", "attempt_ended", "end"}


def test_limits_are_pinned_and_lifted(owner):
    limits = "/v1/flows/{flow}/limits"
    pinned = owner.json("PATCH", limits, {"max_concurrent_runs": 1})[1]["pinned"]
    assert pinned["max_concurrent_runs"] == 1
    assert owner.json("GET", "/v1/flows/{flow}")[1]["pinned"] == pinned
    assert owner.json("POST", "/v1/runs", {"flow": "owned", "version": 1})[0] == 429
    assert owner.json("DELETE", limits)[1]["pinned"] == {}
    assert owner.json("POST", "/v1/runs")[0] == 201


def test_step_outputs_can_be_left_out_but_for_answers(owner):
    steps = [{"approval": {"message": "Go?"}}, {"sleep_seconds": 0}]
    owner.names["run"] = owner.home.detach(owner.home.write("gate.json", {"steps": steps}))
    owner.json("POST", "/v1/runs/{run}/approve")
    for query, has_output in ("", [True, True]), ("&step_outputs=false", [True, False]):
        run = owner.json("GET", "/v1/runs/{run}", query="?wait=true" + query)[1]
        assert ["output" in step for step in run["steps"]] == has_output


def test_an_answer_names_its_question(owner):
    gates = {"steps": [{"approval": {"message": "staging?"}}, {"approval": {"message": "PROD?"}}]}
    owner.names["run"] = owner.home.detach(owner.home.write("gates.json", gates))
    approve = "/v1/runs/{run}/approve"
    first = owner.json("GET", "/v1/runs/{run}")[1]["steps"][0]["waiting"]["question"]
    assert owner.json("POST", approve)[1]["answered"]["question"] == first
    status, stale = owner.json("POST", approve, {"question": first})
    assert (status, stale["error"]["code"]) == (409, "already_answered")
    status, bare = owner.json("POST", approve)
    assert (status, bare["error"]["code"]) == (409, "confirm_question")
    second = {"question": bare["error"]["question"]}
    assert owner.json("POST", approve, second)[1]["answered"]["message"] == "PROD?"


def test_project_chooses_among_flows_of_one_name(owner):
    for project in ("shop", "blog"):
        flow = {"project": project, "steps": [{"run": "true"}]}
        owner.home.ctl("apply", owner.home.write(f"{project}/job.json", flow))
    owner.names["flow"] = "job"
    for status, reply in (
        owner.json("GET", "/v1/flows/{flow}"),
        owner.json("POST", "/v1/runs", {"flow": "job"}),
    ):
        assert (status, reply["error"]["code"]) == (409, "ambiguous_flow")
    assert owner.json("GET", "/v1/flows/{flow}", query="?project=shop")[1]["project"] == "shop"
    run = owner.json("POST", "/v1/runs", {"flow": "job", "project": "blog"})[1]
    assert (run["project"], run["folder"]) == ("blog", str(owner.home.work / "blog"))


def test_applied_only_refuses_a_flow_that_was_only_run(owner):
    owner.home.ctl("run", owner.home.write("once.json", {"steps": [{"run": "true"}]}))
    assert owner.json("POST", "/v1/runs", {"flow": "once", "applied_only": True})[0] == 409


def test_no_route_changes_the_last_run(owner):
    owner.names["run"] = "last"
    for verb in ("cancel", "retry", "approve", "reject"):
        assert owner.json("POST", "/v1/runs/{run}/" + verb)[0] == 409
    assert owner.json("POST", "/v1/signals", {"name": "go", "run": "last"})[0] == 409
    assert owner.json("GET", "/v1/runs/{run}")[1]["status"] == "WAITING_APPROVAL"
