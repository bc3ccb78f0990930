"""A home that a released version wrote must open whole in every later one.

Each folder of homes/ is such a home, with its database as SQL. Never change one: a release with a
new schema adds its own, holding the same work.
"""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from support.home import step

STORED = sorted((Path(__file__).parent / "homes").iterdir())


@pytest.fixture(params=STORED, ids=lambda path: path.name)
def old(request, home):
    shutil.copytree(request.param, home.path)
    home.path.chmod(0o700)
    with contextlib.closing(sqlite3.connect(home.path / "flowd.db")) as db:
        db.executescript((home.path / "flowd.sql").read_text())
    return home


def run_of(home, flow):
    return home.json("runs", "--flow", flow)[0]["id"]


def test_a_finished_run_keeps_its_data_logs_and_budget(old):
    run = old.json("show", run_of(old, "finished"))
    assert (run["status"], run["input"], run["output"]) == (
        "SUCCEEDED",
        {"who": "world"},
        {"n": "1"},
    )
    numbers = "".join(f"{n}\n" for n in range(1, 4001))
    assert old.ctl("logs", run["id"]).stdout == "hello world\n" + numbers
    old.ctl("run", "finished", code=75)


def test_a_failed_run_can_be_retried(old):
    run = old.json("retry", run_of(old, "failed"), env={"FIXED": "1"})
    assert step(run, "once")["reused"]


def test_a_paused_run_goes_on_with_its_child_secret_and_early_signal(old):
    run = run_of(old, "paused")
    assert old.json("signal", "go", "--run", run) == {"matched": 1}
    old.ctl("approve", run)
    assert step(old.json("wait", run), "early")["output"] == {"n": 1}
    assert old.ctl("logs", run).stdout == "***\n"


def test_triggers_deliveries_and_tokens_remain(old):
    triggers = {trigger["name"]: trigger for trigger in old.json("trigger", "list")}
    assert triggers["yearly"]["next_run_at"].endswith("-01-01T00:00:00.000Z")
    assert triggers["later"]["next_run_at"] == "2200-01-01T00:00:00.000Z"
    assert run_of(old, "scheduled") in [delivery["run_id"] for delivery in old.json("deliveries")]
    assert len(old.json("event", "ping")["run_ids"]) == 1
    assert [token["name"] for token in old.json("token", "list")] == ["ci"]
