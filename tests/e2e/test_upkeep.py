"""Pruning, retention, backup and restore."""

import contextlib
import os
import shutil
import sqlite3

import pytest

from support.home import Home, step, until
from support.hooks import post_hook

LOUD = "{name: loud, steps: [{run: 'seq 100000; echo done >&2'}]}"


@pytest.fixture
def other_home(tmp_path):
    (tmp_path / "other").mkdir()
    home = Home(tmp_path / "other")
    home.path.mkdir(mode=0o700)
    yield home
    home.close()


def test_prune_takes_logs_and_gives_space_back(home):
    home.ctl("run", home.write("loud.yaml", LOUD))
    home.write("input.json", {"text": "x" * 3_000_000})
    home.ctl("run", "loud", "--input", "@input.json")
    home.ctl("run", "loud.yaml", "--org", "other")
    keyed = home.json("run", "loud", "--idempotency-key", "k")["id"]
    assert "30d for days" in home.ctl("prune", "--older-than", "30", code=2).stderr
    assert home.json("prune", "--older-than", "1h")["runs"] == 0
    assert (home.path / "flowd.db").stat().st_size > 3_000_000
    assert home.json("prune", "--older-than", "0", "--org", "other")["runs"] == 1
    pruned = home.json("prune", "--older-than", "0")
    assert pruned == {"runs": 2, "deliveries": 0, "kept_for_keys": 1, "kept_for_flows": 0}
    assert [run["id"] for run in home.json("runs")] == [keyed]
    assert len(os.listdir(home.path / "logs")) == 1
    assert (home.path / "flowd.db").stat().st_size < 1_000_000
    home.ctl("prune", code=2)


def test_prune_keeps_the_versions_of_child_files_for_as_long_as_a_retry_needs_them(home):
    home.write("parent.json", {"steps": [{"run": "test -e ready"}, {"flow": "./child.json"}]})
    home.write("child.json", {"steps": [{"run": "echo first"}]})
    run = home.json(
        "run", "parent.json", "--idempotency-key", "keeps-the-run", "--no-retry", code=1
    )["id"]
    for word in ("second", "third"):
        home.write("child.json", {"steps": [{"run": f"echo {word}"}]})
        home.ctl("apply", "parent.json")
    home.ctl("prune", "--older-than", "0")
    assert [version["version"] for version in home.json("versions", "child")] == [1, 3]
    home.write("ready", "")
    assert "first" in home.ctl("retry", run).stdout


def test_prune_heals_a_disk_that_history_has_filled(home):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if home.call(*own_mounts, "true", code=None).returncode != 0:
        pytest.skip("needs user namespaces")
    (home.work / "disk").mkdir()
    home.env["FLOW_HOME"] = str(home.work / "disk/home")
    home.write("input.json", {"text": "x" * 500_000})
    home.write("big.yaml", "steps: [{sleep_seconds: 1ms}]")
    script = """
        mount -t tmpfs -o size=28m none disk
        while flowctl run big.yaml --quiet --input @input.json -i n=$((n += 1)); do :; done
        cat /dev/zero > disk/filler || true
        flowctl prune --older-than 0
        flowctl run big.yaml --quiet
    """
    assert "full" in home.call(*own_mounts, "sh", "-ec", script).stderr


def test_keep_days_prunes_what_has_expired(home):
    flow = home.write("quiet.yaml", "steps: [{run: 'true'}]")
    old, recent = (home.json("run", flow)["id"] for _ in range(2))
    home.ctl("daemon", "stop")
    with contextlib.closing(sqlite3.connect(home.path / "flowd.db")) as db, db:
        db.execute("UPDATE runs SET finished_at = finished_at - 3 * 86400000 WHERE id = ?", [old])
    home.serve("--keep-days", 2)
    until(lambda: [run["id"] for run in home.json("runs")] == [recent], "the old run to go")


def test_a_backup_restores_on_its_own(home, other_home):
    loud = home.json("run", home.write("loud.yaml", LOUD))["id"]
    (home.path / "flowd.toml").write_text("workers = 7\n")
    hook = home.json("trigger", "add", "loud", "--webhook", "standard")
    slow = "{retry: {attempts: 1}, steps: [{name: s, run: 'echo >> began; sleep 600'}]}"
    running = home.detach(home.write("slow.yaml", slow))
    home.wait_file("began")
    home.ctl("backup", "copy")
    assert (home.work / "copy").stat().st_mode & 0o777 == 0o600
    assert [file.name for file in home.work.glob("copy*")] == ["copy"]

    shutil.copy(home.work / "copy", other_home.path / "flowd.db")
    restored, original = other_home.ctl("logs", loud), home.ctl("logs", loud)
    assert (restored.stdout, restored.stderr) == (original.stdout, original.stderr)
    assert "\n100000\n" in restored.stdout
    lost = other_home.wait_status(running, "FAILED")
    assert step(lost, "s")["attempts"][0]["error"]["type"] == "AttemptLostError"
    assert home.read("began") == "\n"
    assert home.json("show", running)["status"] == "RUNNING"
    assert post_hook(other_home, hook, "1")[0] == 202
    assert other_home.json("daemon", "status")["workers"] == 7


def test_a_backup_copied_over_a_used_home_wins(home):
    kept = home.json("run", home.write("loud.yaml", LOUD))["id"]
    home.ctl("backup", "copy")
    home.ctl("run", "loud")
    home.kill_daemon()
    shutil.copy(home.work / "copy", home.path / "flowd.db")
    assert [run["id"] for run in home.json("runs")] == [kept]
    later = home.json("run", "loud")["id"]
    home.kill_daemon()
    assert [run["id"] for run in home.json("runs")] == [later, kept]


def test_a_log_that_cannot_be_read_fails_a_backup_and_a_deleted_one_is_counted(home):
    run = home.json("run", home.write("loud.yaml", LOUD))["id"]
    assert home.json("backup", "copy")["missing_logs"] == 0
    good = (home.work / "copy").read_bytes()
    [log] = (home.path / "logs").iterdir()
    log.unlink()
    log.mkdir()
    assert "Cannot read a log" in home.ctl("logs", run, code=69).stderr
    home.ctl("backup", "copy", code=69)
    assert (home.work / "copy").read_bytes() == good
    log.rmdir()
    assert "lacks 1 log" in home.ctl("backup", "copy").stderr


def test_an_empty_organization_prunes_nothing(home):
    home.ctl("exec", "true")
    assert "--org is empty" in home.ctl("prune", "--org", "", "--older-than", "0", code=2).stderr
    refused = home.ctl("prune", "--older-than", "0", env={"FLOW_ORG": ""}, code=2)
    assert "FLOW_ORG is empty" in refused.stderr
    assert len(home.json("runs")) == 1


def test_a_backup_replaces_only_a_backup(home):
    home.ctl("backup", "copy")
    home.ctl("backup", "copy")
    home.write("notes", "mine")
    for target in ["notes", ".", home.path / "flowd.db", "no/such/folder"]:
        home.ctl("backup", target, code=2)
    assert home.read("notes") == "mine"
    assert sorted(os.listdir(home.work)) == ["copy", "notes"]


def test_what_seems_to_narrow_a_command_never_widens_it(home):
    for command in ("prune --older-than 1s", "drain", "runs", "deliveries replay --since 1h"):
        assert "--project" in home.ctl(*command.split(), "--project", "one", code=2).stderr
    assert "FLOW_ORG is empty" in home.ctl("drain", env={"FLOW_ORG": ""}, code=2).stderr
    home.ctl("exec", "--", "true")
