"""Kills the daemon again and again under load, and checks that nothing is lost or repeated.

usage (from tests/): python3 -m stress.kills [--kills N] [--everything]
"""

import argparse
import collections
import contextlib
import itertools
import os
import random
import select
import signal
import socket
import sqlite3
import struct
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.home import Home, until

CLIENTS = 6
SLOTS = 3
STRIKES_BETWEEN_RESTS = 25
LINES = 6000  # Too many for the database, so that this log stays in its file.
STEPS = ("first", "left", "right", "inner", "flaky", "last")

# A step holds a lock for as long as any of its processes lives, so an overlap cannot hide.
RECORD = """
    exec 9>>"locks/$INPUT_JOB.$FLOW_STEP"
    flock -n 9 || echo "$INPUT_JOB $FLOW_STEP $FLOW_ATTEMPT" >> overlaps
    echo "$INPUT_JOB $FLOW_STEP $FLOW_ATTEMPT" >> ledger
"""
COMMON = {"inputs": {"job": {"type": "string"}}, "retry": {"attempts": 50, "backoff_seconds": [0]}}


def recorded(name, script):
    return {"name": name, "run": RECORD + script}


FLOW = {
    **COMMON,
    "run_limits": {"max_concurrent_runs": SLOTS},
    "steps": [
        recorded("first", f'echo "first $INPUT_JOB"; sleep 0.02; seq {LINES}'),
        {"parallel": [recorded("left", "sleep 0.01"), recorded("right", "")]},
        {"flow": "./child.json", "input": {"job": "${{ input.job }}"}},
        {"sleep_seconds": 0.01},
        recorded("flaky", 'echo "try $FLOW_ATTEMPT"; [ "$FLOW_ATTEMPT" -gt 1 ]'),
    ],
    "finally": [recorded("last", "printf 'no line end'")],
}
CHILD = {**COMMON, "steps": [recorded("inner", "echo inner; sleep 0.01; echo more")]}

EXEC = ("exec", "--name=load", "--max-concurrent=1", "--attempts=50", "--backoff=0")
EXEC_SCRIPT = RECORD + 'echo "try $FLOW_ATTEMPT"; sleep 0.01; [ "$FLOW_ATTEMPT" -gt 1 ]'
SUCCEEDED = 4


def is_exec(job):
    return job.startswith("exec")


def output_of(job):
    if is_exec(job):
        return "try 2\n"
    numbers = "".join(f"{n}\n" for n in range(1, LINES + 1))
    return f"first {job}\n{numbers}inner\nmore\ntry 1\ntry 2\nno line end"


def most_at_once(runs):
    changes = sorted(change for *_, start, end in runs for change in [(start, 1), (end, -1)])
    return max(itertools.accumulate(change for _, change in changes), default=0)


def kill_and_await(pid):
    with contextlib.suppress(ProcessLookupError), open(os.pidfd_open(pid)) as process:
        signal.pidfd_send_signal(process.fileno(), signal.SIGKILL)
        select.select([process], [], [])
        return True
    return False


class Siege:
    """With `everything`, supervisors and clients are killed too, and a step may be retried."""

    def __init__(self, home, everything=False):
        self.home = home
        self.everything = everything
        self.random = random.Random()
        self.jobs = itertools.count()
        self.over = threading.Event()
        self.attached = {}
        self.finished = []
        self.abandoned = set()
        self.killed = collections.Counter()
        (home.work / "locks").mkdir()
        home.write("load.json", FLOW)
        home.write("child.json", CHILD)

    def run(self, kills):
        with ThreadPoolExecutor(CLIENTS) as pool:
            kinds = ["exec", "exec", *["job"] * (CLIENTS - 2)]
            clients = [pool.submit(self.be_a_client, kind) for kind in kinds]
            for client in clients:
                client.add_done_callback(lambda _: self.over.set())
            try:
                while self.killed["daemons"] < kills and not self.over.is_set():
                    self.strike()
                    if self.killed["daemons"] % STRIKES_BETWEEN_RESTS == 0:
                        self.rest()
            finally:
                self.over.set()
            for client in clients:
                client.result()
        until(lambda: not self.home.json("runs", "--status", "PENDING,RUNNING"), "the last runs")
        return self.check()

    def start_client(self, job):
        if not is_exec(job):
            return self.home.start("run", "load.json", "-i", f"job={job}", "--wait-for-slot")
        command = ("bash", "-c", EXEC_SCRIPT)
        return self.home.start(*EXEC, "--wait-for-slot", "--", *command, env={"INPUT_JOB": job})

    def be_a_client(self, kind):
        while not self.over.is_set():
            job = f"{kind}{next(self.jobs)}"
            client = self.start_client(job)
            self.attached[job] = client
            out, err = client.communicate()
            del self.attached[job]
            if self.everything and client.returncode == -signal.SIGKILL:
                self.abandoned.add(job)
                continue
            assert client.returncode == 0, f"{job} exited {client.returncode}: {err}"
            assert self.everything or out == output_of(job), f"{job} printed {out[:40]}…{out[-60:]}"
            self.finished.append(job)

    def listening_daemon(self):
        """It listens before it has recovered, so kills fall in its start too."""
        with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(OSError):
            probe.connect(str(self.home.path / "flowd.sock"))
            credentials = probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            return struct.unpack("3i", credentials)[0]

    def supervisors(self):
        for pid in self.home.processes():
            with contextlib.suppress(OSError):
                if Path(f"/proc/{pid}/comm").read_text() == "flow-supervisor\n":
                    yield pid

    def kill_a_supervisor(self):
        supervisors = list(self.supervisors())
        killed = bool(supervisors) and kill_and_await(self.random.choice(supervisors))
        self.killed["supervisors"] += killed
        return killed

    def executions(self):
        return self.home.read("ledger").count("\n")

    def wait_for(self, condition, what):
        """Gives up once a client has failed, since that client's error says more."""
        until(lambda: self.over.is_set() or condition(), what)

    def strike(self):
        """Paced by the work done: on a slow machine, a clock would only hit daemons' starts."""
        daemon = until(self.listening_daemon, "a daemon")
        goal = self.executions() + self.random.randint(0, self.random.choice([0, 10, 40]))
        self.wait_for(lambda: self.executions() >= goal, "steps to run")
        time.sleep(self.random.uniform(0, 0.02))
        if self.everything:
            self.wait_for(self.kill_a_supervisor, "a supervisor")
            if self.random.random() < 0.3 and (clients := list(self.attached.values())):
                self.random.choice(clients).kill()
                self.killed["clients"] += 1
            time.sleep(self.random.uniform(0, 0.02))
        self.killed["daemons"] += kill_and_await(daemon)

    def rest(self):
        """Each new daemon keeps a dead client's place in line for a while. With no rest, that line
        would stand still to the end, and only the other kind of job would be tested."""
        before = len(self.finished)
        self.wait_for(lambda: len(set(map(is_exec, self.finished[before:]))) == 2, "both kinds")

    def check(self):
        assert self.home.read("overlaps") == ""
        ledger = collections.Counter(self.home.read("ledger").splitlines())
        assert [line for line, times in ledger.items() if times > 1] == []
        self.home.ctl("daemon", "stop")
        with contextlib.closing(sqlite3.connect(self.home.path / "flowd.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            runs = db.execute(
                "SELECT input ->> 'job', status, created_at, finished_at "
                "FROM runs JOIN run_data ON run = key WHERE parent = 0 AND flow_name = 'load'"
            ).fetchall()
            execs = "SELECT status, created_at, finished_at FROM runs WHERE flow_name = 'exec:load'"
            execs = db.execute(execs).fetchall()
            lost = "SELECT count(*) FROM attempts WHERE error_type = 'AttemptLostError'"
            (attempts_lost,) = db.execute(lost).fetchone()
        jobs = [job for job, *_ in runs]
        assert len(set(jobs)) == len(jobs), "a request made two runs"
        # Only the run of a client that was killed may end otherwise, and it still cleans up.
        succeeded = {job for job, status, *_ in runs if status == SUCCEEDED}
        finished = set(self.finished)
        assert finished and {job for job in finished if not is_exec(job)} <= succeeded
        assert set(jobs) - succeeded <= self.abandoned, "a run did not succeed"
        assert most_at_once(runs) <= SLOTS and most_at_once(execs) <= 1
        commands = {f"{job} command" for job in finished if is_exec(job)}
        expected = {f"{job} {step}" for job in succeeded for step in STEPS} | commands
        executed = {line.rpartition(" ")[0] for line in ledger}
        assert expected | {f"{job} last" for job in jobs} <= executed
        assert {line.split()[0] for line in executed - expected} <= self.abandoned
        if not self.everything:
            assert attempts_lost == 0 and len(execs) == len(commands)
            assert len(ledger) == len(expected) + len(jobs) + len(execs)
        counts = {"runs": len(runs), "executions": len(ledger), "attempts lost": attempts_lost}
        return {**{f"{kind} killed": n for kind, n in self.killed.items()}, **counts}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--everything", action="store_true", help="supervisors and clients too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Home(Path(folder))) as home:
        print(Siege(home, options.everything).run(options.kills))


if __name__ == "__main__":
    main()
