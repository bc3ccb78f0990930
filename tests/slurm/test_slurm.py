"""Steps as jobs of a real Slurm cluster."""

import json
import os
import shutil
import signal
import time

import pytest

from support.cluster import CPUS_PER_NODE, NODES
from support.home import alive, step, until

AWAIT_GO = "until [ -e go ]; do sleep 0.05; done"
ONCE = {"attempts": 1}
TWICE = {"attempts": 2, "backoff_seconds": [0]}


def flow(home, *steps, **keys):
    return home.write("f.json", {"executor": "slurm", "retry": ONCE, "steps": steps, **keys})


def attempts(home, run):
    return step(home.json("show", run), "step1")["attempts"]


def await_job(home, run, key, part=""):
    """The first attempt's job, once `key` is set and holds `part`."""

    def job():
        found = next((each.get("job") for each in attempts(home, run)), None) or {}
        return found if found.get(key) and part in str(found[key]) else None

    return until(job, f"the job's {key}", seconds=60)


def wrap(home, command, script):
    """Puts a script in front of one of Slurm's commands, which it can call as "$real"."""
    folder = home.work / "bin"
    folder.mkdir()
    for name in {"sbatch", "squeue", "scancel"} - {command}:
        (folder / name).symlink_to(shutil.which(name))
    home.write(
        f"bin/{command}", f"#!/bin/sh\ncd {home.work}\nreal={shutil.which(command)}\n{script}\n"
    )
    (folder / command).chmod(0o700)
    home.env["PATH"] = f"{folder}:{home.env['PATH']}"


def spooled(home):
    return [path for path in (home.work / "spool").rglob("*") if path.is_file()]


def test_a_for_each_spreads_over_both_nodes_and_survives_a_daemon_kill(home, cluster):
    items = list(range(2 * CPUS_PER_NODE + 2))
    script = f'echo $FLOW_ITEM >> ran; {AWAIT_GO}; echo "node=$SLURMD_NODENAME" > "$FLOW_OUTPUT"'
    # The daemon that follows has no flag: the home remembers the spool.
    (home.path / "flowd.toml").unlink()
    home.serve("--workers", "1", "--slurm-spool", home.work / "spool")
    run = home.detach(flow(home, {"for_each": items, "max_parallel": 9, "run": script}))
    until(lambda: len(home.read("ran").split()) == 2 * CPUS_PER_NODE, "a full cluster")
    home.kill_daemon()
    home.write("go", "")
    result = home.json("wait", run)
    assert {output["node"] for output in step(result, "step1")["output"]} == set(NODES)
    assert sorted(map(int, home.read("ran").split())) == items
    assert len(cluster.jobs(run)) == len(items)
    until(lambda: not spooled(home), "an empty spool")


def test_logs_outputs_directives_and_retries_are_as_they_are_locally(home, cluster):
    first = f"""
        [ $FLOW_ATTEMPT = 2 ] || exit 3
        echo "live $TOKEN"; {AWAIT_GO}; head -c 100000 /dev/zero
        echo "seen=$(cat "$FLOW_INPUT") $SLURM_CPUS_PER_TASK" > "$FLOW_OUTPUT"
        echo "from=$SLURM_SUBMIT_DIR" >> "$FLOW_OUTPUT"
        sleep 600 & echo $! > background
        flowctl step finish"""
    steps = [{"run": first, "resources": {"cpus": 2, "memory": "100M"}}, {"run": "false"}]
    file = flow(home, *steps, retry=TWICE, secrets=["TOKEN"])
    run = home.detach(file, "-i", "a=b", env={"TOKEN": "hunter2"})
    until(lambda: "live ***\n" in home.ctl("logs", run).stdout, "live output")
    home.write("go", "")
    done = step(home.json("wait", run), "step1")
    assert done["output"] == {"seen": '{"a":"b"} 2', "from": str(home.work)}
    assert [each["exit_code"] for each in done["attempts"]] == [3, 0]
    assert all(each["job"]["node"] in NODES for each in done["attempts"])
    assert home.ctl("logs", run).stdout == "live ***\n" + "\0" * 100000
    assert not alive(home.read("background").strip())


def test_a_job_gets_arguments_and_dotenv_and_is_skipped_while_up_to_date(home, cluster):
    home.write(".env", "WHO=file")
    build = {"matrix": {"n": [1]}, "sources": ".env", "run": 'echo "$WHO $1" >> log'}
    file = flow(home, build, dotenv=".env")
    runs = [json.loads(home.ctl("run", "--json", file, "--", "word").stdout) for _ in range(2)]
    assert [step(run, "step1[0]")["cached"] for run in runs] == [False, True]
    assert home.read("log") == "file word\n"


def test_the_state_folder_is_shared_with_local_steps_and_lasts_until_pruned(home, cluster):
    steps = [
        {"run": 'echo job >> "$FLOW_STATE_DIR/f"; touch "$FLOW_SANDBOX_DIR/scratch"'},
        {"approval": {}},
        {"run": 'echo local >> "$FLOW_STATE_DIR/f"; test -e go', "executor": "local"},
        {"run": 'cp "$FLOW_STATE_DIR/f" seen'},
    ]
    run = home.detach(flow(home, *steps))
    until(lambda: ": scratch" in str(home.json("show", run)["notices"]), "the release", seconds=60)
    home.ctl("approve", run)
    (attempt,) = step(home.json("wait", run, code=1), "step1")["attempts"]
    assert attempt["peak_memory_bytes"] > 0
    home.write("go", "")
    home.ctl("retry", run)
    assert home.read("seen").split() == ["job", "local", "job", "local"]
    (kept,) = [path for path in spooled(home) if path.name == "f"]
    home.ctl("prune", "--older-than", "0s")
    assert not kept.parent.exists()


def test_a_retry_that_moves_to_slurm_is_refused_the_state_folder_by_name(home, cluster):
    steps = [{"run": 'test -e "$FLOW_STATE_DIR/f"'}]
    home.ctl("run", home.write("f.json", {"retry": ONCE, "steps": steps}), code=1)
    retry = home.ctl("retry", "last", "--executor", "slurm", code=1)
    assert "cannot reach this run's $FLOW_STATE_DIR" in retry.stderr


def test_a_queued_job_shows_why_holds_no_secret_in_clear_and_cancels(home, cluster):
    queued = {"run": "touch ran", "resources": {"partition": "closed"}, "timeout_seconds": 0.01}
    file = flow(home, queued, secrets=["TOKEN"])
    run = home.detach(file, "-i", "a=private-input", env={"TOKEN": "hunter2"})
    job = await_job(home, run, "reason", "PartitionDown")
    assert f"job {job['id']} waits: PartitionDown" in home.ctl("show", run).stdout
    known = list((cluster.folder / "state").glob(f"*/job.{job['id']}/*"))
    assert known and spooled(home)
    assert not any(b"hunter2" in path.read_bytes() for path in known + spooled(home))
    assert not any(b"private-input" in path.read_bytes() for path in known)
    assert "private-input" not in cluster.call("scontrol", "show", "job", str(job["id"]))
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")
    until(lambda: cluster.jobs(run) == ["CANCELLED"], "the job to leave the queue")


def test_a_job_that_one_of_its_partitions_refuses_waits_for_the_other(home, cluster):
    # Slurm's reason is that of whichever partition it looked at last.
    wrap(home, "squeue", '"$real" "$@" | sed "/PENDING/s/[^|]*$/PartitionTimeLimit/"')
    queued = {"run": "true", "timeout_seconds": "1h", "resources": {"partition": "closed,short"}}
    run = home.detach(flow(home, queued))
    await_job(home, run, "reason", "PartitionTimeLimit")
    cluster.call("scontrol", "update", "partition=closed", "state=up")
    try:
        home.ctl("wait", run)
    finally:
        cluster.call("scontrol", "update", "partition=closed", "state=down")


def test_a_job_holds_its_place_in_a_pool_across_a_daemon_kill(home, cluster):
    home.ctl("pool", "set", "db", "1")
    script = f"echo in >> ran; {AWAIT_GO}; echo out >> ran"
    run = home.detach(
        flow(home, {"for_each": [1, 2], "max_parallel": 2, "pool": "db", "run": script})
    )
    home.wait_file("ran")
    home.kill_daemon()
    assert [pool["waiting"] for pool in home.json("pool", "list")] == [1]
    assert len(cluster.jobs(run)) == 1
    home.write("go", "")
    home.ctl("wait", run)
    assert home.read("ran").split() == ["in", "out", "in", "out"]


def test_a_cancel_reaches_an_adopted_job_once(home, cluster):
    script = "trap 'echo term >> got; sleep 0.2; exit' TERM; echo > up; sleep 600 & wait"
    run = home.detach(flow(home, {"run": script}))
    home.wait_file("up")
    home.kill_daemon()
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")
    assert home.read("got") == "term\n"


@pytest.mark.parametrize("timeout, minutes", [(0, 7), ("30m", 32)])
def test_the_callers_time_limit_applies_only_to_a_step_with_none(home, cluster, timeout, minutes):
    queued = {"run": "true", "resources": {"partition": "closed"}, "timeout_seconds": timeout}
    run = home.detach(flow(home, queued), env={"SBATCH_TIMELIMIT": "7"})
    job = str(await_job(home, run, "id")["id"])
    assert f"TimeLimit=00:{minutes:02}:00" in cluster.call("scontrol", "show", "job", job)
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")


def test_a_timeout_is_the_supervisors(home, cluster):
    file = home.write("f.json", {"steps": [{"run": "sleep 600", "timeout_seconds": 0.2}]})
    result = home.json("run", file, "--executor", "slurm", "--no-retry", code=1)
    assert result["error"]["type"] == "StepTimeoutError"
    assert len(cluster.jobs(result["id"])) == 1


@pytest.mark.parametrize("partition", ["main", "closed"])
def test_an_outside_scancel_is_named(home, cluster, partition):
    run = home.detach(flow(home, {"run": "sleep 600", "resources": {"partition": partition}}))
    job = await_job(home, run, "node" if partition == "main" else "id")
    cluster.call("scancel", str(job["id"]))
    error = home.json("wait", run, code=1)["error"]
    assert error["type"] == "AttemptLostError"
    assert "scancel" in error["message"]


def test_a_lost_node_is_named_and_the_retry_goes_elsewhere(home, cluster):
    script = "[ $FLOW_ATTEMPT = 2 ] || { echo $PPID > supervisor; exec sleep 600; }"
    run = home.detach(flow(home, {"run": script}, retry=TWICE))
    supervisor = int(home.wait_file("supervisor"))
    node = await_job(home, run, "node")["node"]
    os.kill(supervisor, signal.SIGSTOP)  # Silent, as a dead machine is.
    cluster.call("scontrol", "update", f"node={node}", "state=down", "reason=test")
    try:
        lost, retried = step(home.json("wait", run), "step1")["attempts"]
    finally:
        cluster.call("scontrol", "update", f"node={node}", "state=resume")
    assert "NODE_FAIL" in lost["error"]["message"]
    assert retried["job"]["node"] != node
    cluster.await_idle()


def test_with_the_controller_down_an_attempt_is_unknown_and_not_retried(home, cluster):
    script = f"echo $FLOW_ATTEMPT >> ran; {AWAIT_GO}; [ $FLOW_ATTEMPT = 2 ]"
    run = home.detach(flow(home, {"run": script}, retry=TWICE))
    home.wait_file("ran")
    cluster.stop("controller")
    try:
        home.write("go", "")
        await_job(home, run, "reason", "Unknown")
        assert "Unable to contact" in home.ctl("show", run).stdout
        assert [each["status"] for each in attempts(home, run)] == ["RUNNING"]
    finally:
        cluster.start_controller()
    home.ctl("wait", run)
    assert home.read("ran") == "1\n2\n"


GATE = f"echo > submitting; {AWAIT_GO}"


@pytest.mark.parametrize(
    "sbatch",
    [
        f'{GATE}; exec "$real" "$@"',
        f'"$real" "$@" > /dev/null; {GATE}',
        f'[ -e go ] && exec "$real" "$@"; {GATE}',
    ],
    ids=["sbatch outlives it", "the answer is lost", "sbatch dies too"],
)
def test_a_daemon_killed_while_it_submits_leads_to_one_job(home, cluster, sbatch):
    wrap(home, "sbatch", sbatch)
    run = home.detach(flow(home, {"run": "echo >> ran"}))
    home.wait_file("submitting")
    home.kill_daemon()
    home.ctl("daemon", "start")
    home.write("go", "")
    home.ctl("wait", run)
    assert (home.read("ran"), len(cluster.jobs(run))) == ("\n", 1)


def test_a_submission_that_times_out_is_made_again(home, cluster):
    wrap(home, "sbatch", '[ -e go ] && exec "$real" "$@"; touch go; echo Socket timed out; exit 1')
    run = home.json("run", flow(home, {"run": "true"}))
    assert len(cluster.jobs(run["id"])) == 1


def test_one_squeue_covers_all_jobs_and_stops_with_them(home, cluster):
    wrap(home, "squeue", 'echo >> looks; exec "$real" "$@"')
    queued = {"for_each": list(range(30)), "max_parallel": 30, "run": "true"}
    run = home.detach(flow(home, queued, resources={"partition": "closed"}))
    until(lambda: home.ctl("show", run, "--json").stdout.count("PartitionDown") == 30, "reasons")
    home.ctl("cancel", run)
    until(lambda: cluster.jobs(run) == ["CANCELLED"] * 30, "an empty queue")
    looks = len(home.read("looks"))
    assert 0 < looks < 15
    time.sleep(3)
    assert len(home.read("looks")) <= looks + 1


@pytest.mark.parametrize(
    "resources, words",
    [
        ({"partition": "nowhere"}, "invalid partition specified: nowhere"),
        ({"memory": "900G"}, "Memory specification can not be satisfied"),
        ({"cpus": 99}, "PartitionConfig"),
        ({"gpus": 1}, "generic resource"),
    ],
)
def test_what_slurm_refuses_fails_at_once_in_its_words(home, cluster, resources, words):
    result = home.json("run", flow(home, {"run": "true"}, resources=resources, retry=TWICE), code=1)
    assert words in result["error"]["message"]
    assert len(step(result, "step1")["attempts"]) == 1


def test_a_large_log_is_read_and_pruned_in_a_spool_that_was_replaced(home, cluster):
    run = home.json("run", flow(home, {"run": "seq 20000"}))["id"]
    for spool, links in [("spool/", 1), ("another", 2)]:
        home.ctl("daemon", "stop")
        home.serve("--slurm-spool", f"{home.work}/{spool}")
        assert home.ctl("logs", run).stdout.endswith("\n20000\n")
        assert len(list(home.path.glob("slurm-spool*"))) == links
    home.ctl("prune", "--older-than", "0")
    until(lambda: not spooled(home), "an empty spool")


def test_a_missing_sbatch_or_spool_is_named(home):
    file = flow(home, {"run": ["/bin/true"]})
    assert "--slurm-spool" in home.json("run", file, code=1)["error"]["message"]
    home.ctl("daemon", "stop")
    home.env["PATH"] = "/nowhere"
    home.serve("--slurm-spool", home.work / "spool")
    assert "sbatch is not on PATH" in home.json("run", file, code=1)["error"]["message"]


@pytest.mark.skipif(os.geteuid() != 0, reason="hiding a folder from the nodes needs root")
def test_a_folder_that_the_node_cannot_see_is_named(home, cluster):
    hidden = cluster.unshared / "folder"
    hidden.mkdir()
    error = home.json("run", flow(home, {"run": "true", "cwd": str(hidden)}), code=1)["error"]
    assert str(hidden) in error["message"] and "on the node" in error["message"]
    home.ctl("daemon", "stop")
    home.serve("--slurm-spool", hidden)
    error = home.json("run", flow(home, {"run": "true"}), code=1)["error"]
    assert f"cannot see the spool {hidden}" in error["message"]
