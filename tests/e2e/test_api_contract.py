"""Every route, against docs/openapi.yaml, each scope and a second organization."""

import contextlib
import http.client
import json

import jsonschema
import pytest
import yaml

from support.home import ROOT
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
    "triggers": [{"name": "owned", "event": "owned.event"}],
}
BODIES = {
    ("POST", "/v1/runs"): {"flow": "owned"},
    ("POST", "/v1/signals"): {"name": "go", "correlation": "any"},
    ("POST", "/v1/workflows/events"): {"type": "owned.event"},
    ("POST", "/v1/flows"): {"files": [{"path": "/new.yaml", "text": "steps: [run: 'true']"}]},
    ("PATCH", "/v1/flows/{flow}/limits"): {"max_concurrent_runs": 100},
    ("POST", "/v1/triggers"): {"flow": "owned", "cron": "@yearly"},
    ("PUT", "/v1/secrets/{name}"): {"value": "private"},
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


class Owner:
    """The organization `owner`, with one of everything that a path can name."""

    def __init__(self, home):
        self.home = home
        self.server = Server(home)
        home.env["FLOW_ORG"] = "owner"
        home.ctl("apply", home.write("owned.json", OWNED))
        home.ctl("secret", "set", "OWNED", input="private")
        home.ctl("event", "owned.event")
        self.names = {
            "flow": "owned",
            "name": "OWNED",
            "trigger": home.json("trigger", "add", "owned", "--webhook", "standard")["id"],
            "delivery": home.json("deliveries")[0]["id"],
            "token": home.json("token", "create")["id"],
        }
        self.start_run()

    def start_run(self):
        self.names["run"] = self.home.detach("owned")
        run = self.home.wait_status(self.names["run"], "WAITING_APPROVAL")
        self.names["attempt"] = run["steps"][0]["attempts"][0]["id"]

    def ask(self, token, route, org="owner"):
        """The status and text of a reply, which must fit its description. Of a stream, one line."""
        method, path = route
        headers = {"X-Flow-Org": org, **({"Authorization": f"Bearer {token}"} if token else {})}
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=60)
        with contextlib.closing(connection):
            body = json.dumps(BODIES[route]) if route in BODIES else None
            connection.request(method, path.format(**self.names), body, headers)
            reply = connection.getresponse()
            kind = reply.headers.get_content_type()
            text = reply.readline() if kind == "application/x-ndjson" else reply.read()
        responses = OPERATIONS[route]["responses"]
        described = resolved(responses.get(str(reply.status)) or responses["default"])["content"]
        if kind == "application/json":
            schema = {**described[kind]["schema"], "components": SPEC["components"]}
            jsonschema.Draft202012Validator(schema).validate(json.loads(text))
        assert kind in described
        return reply.status, text.decode()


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
