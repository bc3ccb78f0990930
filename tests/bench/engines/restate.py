"""Restate's server with a Node service, called by curl."""

import json
import socket
import uuid

from bench.engines.base import ONE_STEP, PEERS, Argv, Engine, Shape
from bench.measure import until
from bench.web import HOST, Client, Request, free_ports

CONFIG = """\
disable-telemetry = true
listen-mode = "tcp"
advertised-host = "{host}"
bind-ip = "{host}"
bind-port = {node}
ingress.bind-address = "{host}:{ingress}"
admin.bind-address = "{host}:{admin}"
"""


def flow_input(shape: Shape) -> dict[str, object]:
    """What the peers' flows, written in JavaScript, take."""
    return {"steps": shape.steps, "parallel": shape.parallel, "argv": shape.step_argv()}


class Restate(Engine):
    name = "Restate"
    http_run = Request("/bench/%s/run", flow_input(ONE_STEP), 200, "done")

    def start(self) -> None:
        self.port, admin, node, service = free_ports(4)
        config = self.folder / "restate.toml"
        config.write_text(CONFIG.format(host=HOST, node=node, ingress=self.port, admin=admin))
        server = next(PEERS.glob("restate/node_modules/@restatedev/*/bin/restate-server"))
        self.serve(server, "--config-file", config)
        self.serve_node("restate-sdk", "restate_service.mjs", str(service))
        until(lambda: socket.create_connection((HOST, service)), "Restate's service")
        deployment = {"uri": f"http://{HOST}:{service}"}
        until(lambda: Client(admin).fetch("POST", "/deployments", deployment), "Restate")
        until(lambda: Client(self.port).fetch("GET", "/restate/health"), "Restate's ingress")

    def command(self, shape: Shape) -> Argv:
        url = f"http://{HOST}:{self.port}/bench/{uuid.uuid4().hex}/run"
        return ["curl", "-fsS", "--json", json.dumps(flow_input(shape)), url]
