"""A full, failing or read-only disk, and a database that is damaged or too new."""

import contextlib
import errno
import os
import sqlite3
import subprocess
from pathlib import Path

import pytest
from support.home import Home, until

QUICK = "steps: [{run: echo ran >> ledger}]"
HELD = """
    run_limits: {max_concurrent_runs: 1}
    steps:
      - run: echo began >> held; until [ -e go ]; do sleep 0.02; done
"""


class SmallHome(Home):
    """Its programs run in a private mount namespace, in which the home is a small filesystem."""

    def __init__(self, folder):
        self.enter = []
        super().__init__(folder)
        self.path.mkdir()
        mount = 'mount -t tmpfs -o size=32m,mode=700 small "$0" && echo mounted && exec cat'
        holder = self.spawn("unshare", "-Urm", "sh", "-c", mount, self.path, stdin=subprocess.PIPE)
        if not holder.stdout.readline():
            pytest.skip(f"a private mount is not permitted here: {holder.stderr.read()}")
        self.enter = ["nsenter", f"-t{holder.pid}", "-U", "-m", "--preserve-credentials"]
        self.enter += ["env", "-C", self.work]
        self.filler = Path(f"/proc/{holder.pid}/root{self.path}/filler")

    def spawn(self, *argv, **options):
        return super().spawn(*self.enter, *argv, **options)

    def fill(self):
        with open(self.filler, "ab", buffering=0) as file, pytest.raises(OSError) as full:
            while file.write(bytes(1 << 16)):
                pass
        assert full.value.errno == errno.ENOSPC

    def remount(self, mode):
        remount = ["mount", "-o", f"remount,bind,{mode}", self.path]
        until(lambda: self.call(*remount, code=None).returncode == 0, "the home's files to close")


@pytest.fixture
def small(tmp_path):
    with contextlib.closing(SmallHome(tmp_path)) as home:
        home.write("quick.yaml", QUICK)
        yield home


@contextlib.contextmanager
def failing_syncs(home):
    calls = "fsync,fdatasync"
    pid = home.daemon_pid()
    tracer = home.spawn(
        "strace", "-o/dev/null", f"-e{calls}", f"-einject={calls}:error=EIO", f"-p{pid}"
    )
    if "attached" not in (said := tracer.stderr.readline()):
        pytest.skip(f"tracing is not permitted here: {said}")
    yield
    tracer.terminate()
    tracer.wait()


def statuses(home):
    return [run["status"] for run in home.json("runs")]


def test_a_full_disk_refuses_runs_still_cancels_and_heals(small):
    held = small.detach(small.write("held.yaml", HELD))
    small.wait_file("held")
    small.fill()

    assert "disk is full" in small.ctl("run", "quick.yaml", "--detach", code=69).stderr
    assert statuses(small) == ["RUNNING"]
    small.ctl("cancel", held)
    small.ctl("wait", held, code=130)
    assert small.json("prune", "--older-than", "0s")["runs"] == 1

    small.filler.unlink()
    small.ctl("run", "quick.yaml")
    assert small.read("ledger") == "ran\n"


@pytest.mark.parametrize("then", ["cancel", "crash"])
def test_a_full_write_ahead_log_acknowledges_nothing_unsaved(small, then):
    held = small.detach(small.write("held.yaml", HELD))
    small.wait_file("held")
    small.fill()
    stored = {"held"}
    for name in (f"large{number}" for number in range(40)):
        file = small.write("large.json", {"name": name, "steps": [{"run": "#" * 3_000_000}]})
        if (applied := small.ctl("apply", file, code=None)).returncode != 0:
            break
        stored.add(name)
    assert applied.returncode == 69 and "disk is full" in applied.stderr

    if then == "cancel":
        small.ctl("cancel", held)
        small.ctl("wait", held, code=130)
    small.write("go", "")
    small.kill_daemon()
    small.filler.unlink()
    small.ctl("wait", held, code=130 if then == "cancel" else 0)
    assert small.read("held") == "began\n"
    assert {flow["name"] for flow in small.json("flows")} == stored


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_daemon_starts_on_a_full_disk_to_cancel_and_prune(small, ending):
    held = small.detach(small.write("held.yaml", HELD))
    small.wait_file("held")
    small.kill_daemon() if ending == "kill" else small.ctl("daemon", "stop")
    small.fill()
    small.ctl("cancel", held)
    small.ctl("wait", held, code=130)
    assert small.json("prune", "--older-than", "0s")["runs"] == 1


def test_a_first_start_on_a_full_disk_leaves_nothing_in_the_way(small):
    small.fill()
    said = small.ctl("run", "quick.yaml", code=69).stderr
    assert "No space left" in said or "disk is full" in said
    small.filler.unlink()
    small.ctl("run", "quick.yaml")


def test_a_read_only_home_is_named_and_loses_nothing(small):
    small.ctl("run", "quick.yaml")
    small.ctl("daemon", "stop")
    small.remount("ro")
    said = small.ctl("run", "quick.yaml", code=69).stderr
    assert "Read-only file system" in said and str(small.path) in said
    small.remount("rw")
    assert statuses(small) == ["SUCCEEDED"]


@pytest.mark.parametrize("then_killed", [False, True], ids=["lives", "killed"])
def test_a_run_whose_commit_failed_to_sync_never_happens(home, then_killed):
    home.ctl("run", home.write("quick.yaml", QUICK))
    with failing_syncs(home):
        assert "I/O error" in home.ctl("run", "quick.yaml", code=69).stderr
        if then_killed:
            home.kill_daemon()
    assert statuses(home) == ["SUCCEEDED"]
    home.ctl("run", "quick.yaml")
    assert home.read("ledger") == "ran\n" * 2


def test_no_step_starts_and_no_end_is_told_until_syncs_work(home):
    run = home.detach(home.write("held.yaml", HELD + "      - run: echo ran >> ledger\n"))
    home.wait_file("held")
    with failing_syncs(home):
        home.write("go", "")
        until(lambda: any(line["event"] == "storage_error" for line in home.log()))
        home.ctl("cancel", run, code=69)
        assert statuses(home) == ["RUNNING"] and home.read("ledger") == ""
    home.ctl("wait", run)
    assert (home.read("held"), home.read("ledger")) == ("began\n", "ran\n")


def settled_database(home):
    """Of a stopped daemon, with one run, and all of it in the main file."""
    home.ctl("run", home.write("quick.yaml", QUICK))
    home.ctl("daemon", "stop")
    with contextlib.closing(sqlite3.connect(home.path / "flowd.db")) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return home.path / "flowd.db"


DAMAGE = {
    "emptied": lambda data: b"",
    "one byte": lambda data: data[:1],
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "text": lambda data: b"not a database\n" * 100,
    "pages overwritten": lambda data: data[:4096] + b"\xa5" * (len(data) - 4096),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_named_and_never_replaced(home, damage):
    database = settled_database(home)
    whole = database.read_bytes()
    database.write_bytes(damaged := DAMAGE[damage](whole))
    said = home.ctl("run", "quick.yaml", code=69).stderr
    assert str(database) in said and "restore a backup" in said
    assert database.read_bytes() == damaged
    database.write_bytes(whole)
    assert statuses(home) == ["SUCCEEDED"]


@pytest.mark.parametrize(
    "harm", [lambda path: os.truncate(path, 0), os.unlink], ids=["emptied", "deleted"]
)
def test_the_log_of_a_lost_database_is_not_thrown_away(home, harm):
    home.ctl("run", home.write("quick.yaml", QUICK))
    home.kill_daemon()
    log = (home.path / "flowd.db-wal").read_bytes()
    harm(home.path / "flowd.db")
    assert "restore a backup" in home.ctl("runs", code=69).stderr
    assert (home.path / "flowd.db-wal").read_bytes() == log != b""
    for path in home.path.glob("flowd.db*"):
        path.unlink()
    assert statuses(home) == []


@pytest.mark.parametrize("table", ["runs", "attempts"])
def test_damage_that_shows_only_later_is_named_too(home, table):
    database = settled_database(home)
    with contextlib.closing(sqlite3.connect(database)) as db:
        assert db.execute("PRAGMA page_size").fetchone() == (2048,)
        (page,) = db.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = ?", [table]
        ).fetchone()
    with open(database, "r+b") as file:
        file.seek((page - 1) * 2048)
        file.write(b"\xa5" * 2048)
    for command in (["show", "last"], ["logs", "last"], ["run", "quick.yaml"]):
        assert "restore a backup" in home.ctl(*command, code=69).stderr
    # A stream that only broke off would be asked for again and again.
    assert "restore a backup" in str(home.http("GET", "/v1/runs/last/stream")[1])
    assert home.read("ledger") == "ran\n"


def test_a_newer_schema_is_refused_and_left_alone(home):
    database = settled_database(home)
    with contextlib.closing(sqlite3.connect(database)) as db:
        db.execute("PRAGMA user_version = 9999")
    newer = database.read_bytes()
    said = home.ctl("runs", code=69).stderr
    assert "schema 9999" in said and "newer flowd" in said
    assert database.read_bytes() == newer
