"""This project's programs, with default settings."""

import json
import os
from pathlib import Path
from textwrap import indent
from typing import Any

from bench.engines.base import ONE_STEP, Argv, Engine, Shape
from bench.measure import until
from bench.web import HOST, Client, Request, free_ports

BIN = Path(os.environ.get("FLOW_BIN", ""))
FLOWCTL = BIN / "flowctl"
TRUE = {"run": "/bin/true"}


def steps_of(shape: Shape) -> list[Any]:
    steps = [{"name": f"s{index}", **TRUE} for index in range(shape.steps)]
    return [{"name": "all", "parallel": steps}] if shape.parallel else steps


def yaml_of(shape: Shape) -> str:
    """The steps as people write them, which takes longer to read than JSON."""
    steps = "".join(
        f"- name: s{index}\n  run: {shape.form.value}\n" for index in range(shape.steps)
    )
    return "- name: all\n  parallel:\n" + indent(steps, "  ") if shape.parallel else steps


class Flowd(Engine):
    name = "flowctl"

    def __init__(self, server_prefix: Argv = ()) -> None:
        super().__init__(server_prefix)
        self.home = self.folder / "home"
        self.env["FLOW_HOME"] = str(self.home)
        self.env["PATH"] = f"{BIN}:{self.env['PATH']}"
        self.files: dict[Shape, Path] = {}
        self.pid = 0

    def start(self) -> None:
        [self.port] = free_ports(1)
        self.launch()
        self.ctl("apply", self.file_of(ONE_STEP))
        self.auth = {"Authorization": "Bearer " + self.json("token", "create")["token"]}
        body = {"flow": self.file_of(ONE_STEP).stem}
        self.http_run = Request("/v1/runs?wait=true", body, 201, "SUCCEEDED", self.auth)

    def launch(self) -> None:
        self.pid = self.serve(BIN / "flowd", "--listen", f"{HOST}:{self.port}")
        until(lambda: Client(self.port).fetch("GET", "/healthz") is not None, "flowd")

    def cold_run(self) -> None:
        self.run(ONE_STEP)

    def command(self, shape: Shape) -> Argv:
        return [FLOWCTL, "run", self.file_of(shape)]

    def file_of(self, shape: Shape) -> Path:
        if shape not in self.files:
            path = self.files[shape] = self.folder / f"shape{len(self.files)}.yaml"
            path.write_text(f"name: {path.stem}\nsteps:\n{yaml_of(shape)}")
        return self.files[shape]

    def write(self, name: str, steps: list[Any], **keys: object) -> Path:
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps({"name": name, **keys, "steps": steps}, indent=1))
        return path

    def apply(self, name: str, steps: list[Any], **keys: object) -> None:
        self.ctl("apply", self.write(name, steps, **keys))

    def ctl(self, *arguments: str | Path, code: int = 0) -> None:
        self.call(FLOWCTL, *arguments, code=code)

    def json(self, *arguments: str | Path, code: int = 0) -> Any:
        reply = self.folder / "reply.json"
        self.call(FLOWCTL, *arguments, "--json", code=code, stdout=reply)
        return json.loads(reply.read_bytes())

    def shell(self, script: str) -> None:
        self.call("env", "--chdir", self.folder, "bash", "-eo", "pipefail", "-c", script)

    def client(self) -> Client:
        return Client(self.home / "flowd.sock")

    def settle(self) -> None:
        """Waits until no run has work to do."""
        client = self.client()
        until(lambda: not client.json("GET", "/v1/runs?status=PENDING,RUNNING")["runs"], "runs")


def started_flowd() -> Flowd:
    flowd = Flowd()
    flowd.start()
    return flowd
