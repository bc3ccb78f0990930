"""A daemon that listens on a loopback port."""

import json
import socket

ECHO = {"name": "echo", "steps": [{"name": "say", "run": "echo hello"}]}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, home, *flags, **options):
        self.home = home
        self.process = home.serve("--listen", "127.0.0.1:0", *flags, **options)
        (address,) = home.json("daemon", "status")["listen"]
        self.url = f"http://{address}"
        self.port = int(address.rpartition(":")[2])

    def token(self, scopes="read,run", org="default"):
        body = {"scopes": scopes.split(",")}
        return self.home.http("POST", "/v1/tokens", body, {"X-Flow-Org": org})[1]["token"]

    def http(self, token, method, target, body=None, headers=None):
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        return self.home.http(method, target, body, {**bearer, **(headers or {})}, self.port)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)


def read_reply(connection):
    """The status and JSON body of a reply that ends its connection."""
    with connection.makefile("rb") as stream:
        head, _, body = stream.read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)
