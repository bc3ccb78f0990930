"""Machines as network namespaces, with links only between them."""

import subprocess

import pytest

PORT = 8080


class Network:
    """A server, and runners that each have a link of their own to it."""

    def __init__(self, home):
        self.home = home
        self.links = 0
        probe = "unshare -Urn ip link add v0 type veth peer name v1"
        home.env["PATH"] += ":/usr/sbin:/sbin"
        if (tried := home.call("sh", "-c", probe, code=None)).returncode != 0:
            pytest.skip(f"network namespaces cannot be made here: {tried.stderr.strip()}")
        self.server = self.machine("unshare", "-Urn")

    def machine(self, *maker):
        """The words that run a command in a new namespace, which a waiting `cat` keeps."""
        keeper = self.home.spawn(*maker, "sh", "-c", "echo; exec cat", stdin=subprocess.PIPE)
        assert keeper.stdout.readline(), keeper.stderr.read()
        return ["nsenter", "--preserve-credentials", "-U", "-n", "-t", str(keeper.pid)]

    def add_runner(self):
        self.links += 1
        return Runner(self, f"link{self.links}", f"10.0.{self.links}")


class Runner:
    def __init__(self, network, link, subnet):
        self.home, self.server, self.link = network.home, network.server, link
        self.enter = network.machine(*self.server, "unshare", "-n")
        self.url = f"http://{subnet}.1:{PORT}"
        pair = f"link add {link} type veth peer name eth0 netns {self.enter[-1]}"
        self.ip(self.server, pair, f"addr add {subnet}.1/24 dev {link}", f"link set {link} up")
        self.ip(self.enter, f"addr add {subnet}.2/24 dev eth0", "link set eth0 up")

    def ip(self, machine, *commands):
        self.home.call(*machine, "ip", "-batch", "-", input="\n".join(commands) + "\n")

    def cut(self):
        """At the server's end, so that the runner's packets vanish and it is told nothing."""
        self.ip(self.server, f"link set {self.link} down")
