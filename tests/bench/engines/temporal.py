"""Temporal's development server on SQLite, with a Node worker."""

import json
import uuid

from bench.engines.base import ONE_STEP, PEERS, Argv, Engine, Shape
from bench.engines.restate import flow_input
from bench.measure import Action, until
from bench.web import HOST, Client, free_ports

TEMPORAL = PEERS / "temporalio-cli/bin/temporal"
NAMESPACE = "/api/v1/namespaces/default"
AWAIT_END = "history?waitNewEvent=true&historyEventFilterType=HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT"


class Temporal(Engine):
    name = "Temporal"

    def start(self) -> None:
        self.port, grpc = free_ports(2)
        self.env["TEMPORAL_ADDRESS"] = f"{HOST}:{grpc}"
        self.env["TEMPORAL_VERSION_CHECK_DISABLED"] = "1"
        self.serve(
            *[str(TEMPORAL), "server", "start-dev", "--headless", "--db-filename=state.db"],
            *[f"--ip={HOST}", f"--port={grpc}", f"--http-port={self.port}"],
            "--dynamic-config-value=frontend.enableServerVersionCheck=false",
        )
        until(lambda: Client(self.port).fetch("GET", NAMESPACE), "Temporal")
        self.serve_node("temporal-sdk", "temporal_worker.mjs", self.env["TEMPORAL_ADDRESS"])
        until((self.folder / "worker-ready").exists, "Temporal's worker")

    def command(self, shape: Shape) -> Argv:
        options = ["--type=bench", "--task-queue=bench", "--output=json"]
        return [TEMPORAL, "workflow", "execute", *options, "--input", json.dumps(flow_input(shape))]

    def http_caller(self) -> Action:
        client = Client(self.port)
        named = {"name": "bench"}
        body = {"workflowType": named, "taskQueue": named, "input": [flow_input(ONE_STEP)]}

        def call() -> None:
            workflow = f"{NAMESPACE}/workflows/{uuid.uuid4().hex}"
            client.fetch("POST", workflow, body)
            assert b"EXECUTION_COMPLETED" in client.fetch("GET", f"{workflow}/{AWAIT_END}")

        return call
