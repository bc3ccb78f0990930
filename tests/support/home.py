"""Drives the built programs as a user would."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("FLOW_BIN", ROOT / "build/bin")).resolve()
SANITIZED = (BIN.parent / "sanitizer-reports").is_dir()
IN_FLIGHT = ("PENDING", "RUNNING", "PAUSED", "WAITING_APPROVAL")


@contextlib.contextmanager
def stopped(pid):
    """A signal stops the other threads only once the one that takes it has run."""
    os.kill(pid, signal.SIGSTOP)
    try:
        stats = list(Path(f"/proc/{pid}/task").glob("*/stat"))
        until(lambda: all(map(is_stopped_or_gone, stats)), "every thread to stop")
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def is_stopped_or_gone(stat):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return stat.read_text().rpartition(") ")[2].startswith("T")
    return True


def until(condition, what="the condition", seconds=30):
    """Waits for condition() to be truthy, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def alive(pid):
    """A process shows as a zombie once its first thread ends, while others may hold its files."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False
    return "State:\tZ" not in status or "Threads:\t1\n" not in status


def step(run, name):
    """The latest entry for a step in a run's JSON."""
    return [s for s in run["steps"] if s["name"] == name][-1]


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("flowd", timeout=60)
        self.path = path

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(str(self.path))


class Home:
    def __init__(self, folder):
        self.work = folder / "work"
        self.path = folder / "home"
        self.work.mkdir()
        self.bin = BIN
        self.children = []
        self.env = {
            "PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(folder),
            "USER": "tester",
            "LANG": "C.UTF-8",
            "FLOW_HOME": str(self.path),
            **{k: v for k, v in os.environ.items() if k.endswith("SAN_OPTIONS")},
        }

    def write(self, name, text):
        """Writes a file in the working folder (a dict as JSON), and returns its name."""
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text) if isinstance(text, str) else json.dumps(text))
        return name

    def read(self, name):
        """A file in the working folder; empty if there is none yet."""
        path = self.work / name
        return path.read_text() if path.exists() else ""

    def spawn(self, *argv, env=None, **options):
        """Starts any program in the working folder; it is killed when the test ends."""
        pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        options = {"cwd": self.work, "text": True, **pipes, **options}
        argv = [a if isinstance(a, bytes) else str(a) for a in argv]
        child = subprocess.Popen(argv, env={**self.env, **(env or {})}, **options)
        self.children.append(child)
        return child

    def call(self, *argv, code=0, input=None, **options):
        """Runs a program to its end, and checks its exit code unless that is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        child = self.spawn(*argv, **options)
        out, err = child.communicate(input)
        self.children.remove(child)
        assert code in (None, child.returncode), f"{argv} exited {child.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(argv, child.returncode, out, err)

    def ctl(self, *args, **options):
        return self.call(self.bin / "flowctl", *args, **options)

    def start(self, *args, **options):
        """flowctl, in the background."""
        return self.spawn(self.bin / "flowctl", *args, **options)

    def json(self, *args, **options):
        return json.loads(self.ctl(*args, "--json", **options).stdout)

    def sh(self, script, **options):
        return self.call("bash", "-eo", "pipefail", "-c", textwrap.dedent(script), **options)

    def detach(self, *args, **options):
        """Starts a run and returns its id."""
        return self.ctl("run", *args, "--detach", **options).stdout.strip()

    def wait_status(self, run, *statuses):
        def reached():
            shown = self.json("show", run)
            assert shown["status"] in statuses + IN_FLIGHT, shown
            return shown if shown["status"] in statuses else None

        return until(reached, f"{run} to be {statuses}")

    def wait_file(self, name):
        """Waits for a whole line in a file, and returns the file's text."""
        until(lambda: self.read(name).endswith("\n"), name)
        return self.read(name).strip()

    def serve(self, *flags, **options):
        """Starts flowd by hand, and returns once it answers."""
        daemon = self.spawn(self.bin / "flowd", *flags, stdout=subprocess.DEVNULL, **options)
        until(lambda: daemon.poll() is not None or self.daemon_pid() == daemon.pid, "flowd")
        assert daemon.poll() is None, daemon.stderr.read()
        return daemon

    def daemon_pid(self):
        status = self.ctl("daemon", "status", "--json", code=None)
        return json.loads(status.stdout)["pid"] if status.returncode == 0 else None

    def kill_daemon(self):
        pid = until(self.daemon_pid, "a daemon")
        os.kill(pid, signal.SIGKILL)
        until(lambda: not alive(pid), "the daemon's death")

    def http(self, method, target, body=None, headers=None, port=None):
        """One request, on the socket or a loopback port. Returns (status, body, headers)."""
        if port:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        else:
            connection = UnixConnection(self.path / "flowd.sock")
        if isinstance(body, (dict, list)):
            body = json.dumps(body)
        with contextlib.closing(connection):
            connection.request(method, target, body, headers or {})
            reply = connection.getresponse()
            data = reply.read()
        is_json = reply.headers.get_content_type() == "application/json"
        return reply.status, json.loads(data) if is_json else data, reply.headers

    def log(self):
        return [json.loads(line) for line in (self.path / "flowd.log").read_text().splitlines()]

    def processes(self):
        """The pids of this home's daemon, supervisors and steps: they all carry its FLOW_HOME."""
        marker = b"FLOW_HOME=" + os.fsencode(self.env["FLOW_HOME"])
        found = []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                if marker in Path("/proc", pid, "environ").read_bytes().split(b"\0"):
                    found.append(int(pid))
        return found

    def close(self):
        for child in self.children:
            child.kill()
        while pids := self.processes():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        for child in self.children:
            with child:
                pass
