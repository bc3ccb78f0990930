"""What the benchmark needs from anything that runs flows."""

import os
import shutil
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import TypeVar

from bench import processes
from bench.measure import Action, until
from bench.web import Client, Request

Argv = Sequence[str | Path]
SomeEngine = TypeVar("SomeEngine", bound="Engine")
PEERS = Path(os.environ.get("PEERS", ""))


class Form(Enum):
    """How a step that runs /bin/true is written."""

    STRING = "/bin/true"
    LIST = "[/bin/true]"
    SCRIPT = "/bin/true > /dev/null"


@dataclass(frozen=True)
class Shape:
    steps: int
    parallel: bool = False
    form: Form = Form.STRING

    def step_argv(self) -> list[str]:
        """For a peer that takes arguments. It is given a shell only where one is needed."""
        script = ["bash", "-eo", "pipefail", "-c", self.form.value]
        return script if self.form is Form.SCRIPT else ["/bin/true"]


ONE_STEP = Shape(1)


class Engine(ABC):
    """As a context, it has a fresh folder and leaves no process behind."""

    name: str
    port = 0
    # One run of one step, for an engine whose HTTP API can start it and reply at its end.
    http_run: Request | None = None

    def __init__(self, server_prefix: Argv = ()) -> None:
        self.server_prefix = server_prefix
        self.folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.log = self.folder / "output.log"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
        }
        self.earlier_processes = processes.started()

    def __enter__(self: SomeEngine) -> SomeEngine:
        return self

    def __exit__(self, *_: object) -> None:
        def all_gone() -> bool:
            processes.stop(left := self.processes())
            return not left

        until(all_gone, f"the end of {self.name}")
        shutil.rmtree(self.folder)

    def start(self) -> None:
        """Starts its servers, if it has any, and returns when they are ready."""

    @abstractmethod
    def command(self, shape: Shape) -> Argv:
        """Runs one flow to its end, and exits 0."""

    def cold_run(self) -> None:
        self.start()
        self.run(ONE_STEP)

    def run(self, shape: Shape) -> None:
        self.call(*self.command(shape))

    def http_caller(self) -> Action:
        client, request = Client(self.port), self.http_run

        def call() -> None:
            assert request
            path = request.path.replace("%s", uuid.uuid4().hex)
            reply = client.fetch("POST", path, request.body, **request.headers)
            assert request.reply_holds.encode() in reply, reply

        return call

    def processes(self) -> set[int]:
        return processes.started() - self.earlier_processes

    def spawn(self, *argv: str | Path, stdout: str | Path = os.devnull) -> int:
        """posix_spawn, as subprocess would add a good part of a millisecond to every figure."""
        write = os.O_WRONLY | os.O_CREAT
        streams = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, stdout, write | os.O_TRUNC, 0o600),
            (os.POSIX_SPAWN_OPEN, 2, self.log, write | os.O_APPEND, 0o600),
        ]
        return os.posix_spawnp(argv[0], tuple(argv), self.env, file_actions=streams)

    def wait(self, pid: int, what: object, code: int = 0) -> None:
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status != code:
            said = self.log.read_text(errors="replace")[-1000:]
            raise OSError(f"{str(what)[:300]} exited with {status}:\n{said}")

    def call(self, *argv: str | Path, code: int = 0, stdout: str | Path = os.devnull) -> None:
        self.wait(self.spawn(*argv, stdout=stdout), argv, code)

    def serve(self, *argv: str | Path) -> int:
        return self.spawn(*self.server_prefix, "env", "--chdir", self.folder, *argv)

    def serve_node(self, packages: str, script: str, *arguments: str) -> None:
        """Runs one of the scripts beside this file, with a peer's npm packages."""
        (self.folder / "node_modules").symlink_to(PEERS / packages / "node_modules")
        for path in Path(__file__).parent.glob("*js"):
            shutil.copy(path, self.folder)
        self.serve("node", script, *arguments)
