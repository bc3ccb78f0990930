"""HTTP clients, for loopback and Unix sockets only."""

import http.client
import json
import socket
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


@dataclass(frozen=True)
class Request:
    """A POST, and the reply that counts as right. In the path, %s stands for a fresh id."""

    path: str
    body: object
    status: int
    reply_holds: str
    headers: dict[str, str] = field(default_factory=dict)


class Client(http.client.HTTPConnection):
    """One keep-alive connection to a port or a socket's path."""

    def __init__(self, address: int | Path) -> None:
        super().__init__(HOST, address if isinstance(address, int) else None, timeout=300)
        self.address = address

    def connect(self) -> None:
        if isinstance(self.address, int):
            return super().connect()
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(str(self.address))

    def begin(self, method: str, path: str, body: object = None, **headers: str) -> None:
        data = None if body is None else json.dumps(body).encode()
        try:
            self.request(method, path, data, {"Content-Type": "application/json", **headers})
        except OSError:
            self.close()
            raise

    def fetch(self, method: str, path: str, body: object = None, **headers: str) -> bytes:
        self.begin(method, path, body, **headers)
        reply = self.getresponse()
        data = reply.read()
        if reply.status >= 300:
            raise OSError(f"{method} {path} gave {reply.status}: {data[:500]!r}")
        return data

    def json(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.fetch(method, path, body))


def wrk(port: int, request: Request, seconds: float, connections: int, pause_ms: int = 0) -> float:
    """Right replies a second, with a pause before each request if one is given."""
    headers = [f"--header={name}: {value}" for name, value in request.headers.items()]
    report = subprocess.check_output(
        ["wrk", "--threads=1", f"--connections={connections}", f"--duration={max(1, seconds):.0f}"]
        + ["--timeout=60", f"--script={Path(__file__).with_name('wrk.lua')}", *headers]
        + [f"http://{HOST}:{port}", "--", request.path, json.dumps(request.body)]
        + [str(request.status), request.reply_holds, str(pause_ms)],
        text=True,
    )
    right, wrong, elapsed = map(float, report.splitlines()[-1].split())
    if wrong or not right:
        raise OSError(f"{wrong:.0f} wrong replies to {request.path}:\n{report}")
    return right / elapsed
