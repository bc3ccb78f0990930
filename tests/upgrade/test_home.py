"""1.0 writes a home and a backup with work in each state, and this version goes on from both."""

import shutil
from dataclasses import dataclass

import pytest

from support.home import alive, step, until
from support.hooks import post_hook
from support.server import free_port

SECRET = "written-by-1.0"
FLOWS = {
    "budget": """
        inputs: {target: {default: prod}}
        run_limits: {max_runs_per_window: 3, window_seconds: 1h, key: "${{ input.target }}"}
        steps: [{name: count, run: seq 5000; echo n=5000 >> "$FLOW_OUTPUT"}]
        output: {n: "${{ steps.count.output.n }}"}""",
    "cooling": "{run_limits: {cooldown_seconds: 1h}, steps: [run: echo cool]}",
    "broken": """
        retry: {attempts: 1}
        steps: [{name: once, run: echo once >> ran}, run: test -e mended]""",
    "hooked": """
        secrets: [STORED]
        triggers:
          - {name: push, webhook: standard}
          - {name: paid, event: order.paid}
          - {name: yearly, cron: "@yearly", timezone: Europe/Riga}
        steps: [run: echo "$STORED" | tee seen]""",
    "paused": """
        run_limits: {max_concurrent_runs: 1}
        secrets: [CALLERS]
        steps:
          - {name: hold, flow: ./child.yaml}
          - {name: early, pause: {signal: early}}
          - run: echo "$CALLERS $PLAIN" | tee resumed""",
    "child": "steps: [pause: {signal: go, correlation: child}]",
    "asking": "steps: [{name: ask, approval: {message: Ship}}, run: echo shipped]",
    "running": """
        run_limits: {max_concurrent_runs: 1}
        retry: {backoff_seconds: [0]}
        secrets: [STORED]
        steps:
          - name: long
            next: [last]
            run: |
              touch "$FLOW_SANDBOX_DIR/scratch"; echo before; echo $$ >> attempts
              until [ -e go ]; do sleep 0.02; done
              echo "after $STORED"; echo n=1 >> "$FLOW_OUTPUT"; flowctl step goto last
          - run: exit 1
          - {name: last, run: ls "$FLOW_SANDBOX_DIR"}""",
}
LISTS = "flows", "runs", "deliveries", "trigger list", "token list", "secret list"


@dataclass
class Work:
    port: int
    token: str
    hook: dict
    runs: dict
    shown: dict


def with_old_keys(new, old):
    """A reply without the keys that it has gained."""
    if isinstance(old, dict):
        return {key: with_old_keys(new[key], old[key]) for key in old if key in new}
    if isinstance(old, list) and len(old) == len(new):
        return list(map(with_old_keys, new, old))
    return new


@pytest.fixture
def work(home, upgrade):
    port = free_port()
    home.path.mkdir(mode=0o700)
    (home.path / "flowd.toml").write_text(f'listen = "127.0.0.1:{port}"\n')
    home.sh("git init -q; git remote add origin https://example.com/shop.git")
    home.ctl("secret", "set", "STORED", input=SECRET)
    for name, text in FLOWS.items():
        home.write(f"{name}.yaml", text)
    home.ctl("apply", "budget.yaml", "cooling.yaml")
    (hook,) = [t for t in home.json("apply", "hooked.yaml")["triggers"] if t["name"] == "push"]
    token = home.json("token", "create", "--name", "ci")["token"]

    runs = {
        "keyed": home.json("run", "budget", "--idempotency-key", "k")["id"],
        "budget": home.json("run", "budget.yaml")["id"],
        "cooling": home.json("run", "cooling")["id"],
        "broken": home.json("run", "broken.yaml", code=1)["id"],
        "hooked": post_hook(home, hook, "first", port=port)[1]["run_ids"][0],
        "event": home.json("event", "order.paid", "--id", "17")["run_ids"][0],
        "paused": home.detach("paused.yaml", env={"CALLERS": "the-callers", "PLAIN": "kept"}),
        "asking": home.detach("asking.yaml"),
        "running": home.detach("running.yaml"),
    }
    home.ctl("exec", "--name", "sync", "--cooldown", "1h", "--", "true")
    home.ctl("signal", "early", "--run", runs["paused"], "--payload", '{"n": 1}')
    home.ctl("wait", runs["hooked"], runs["event"])
    home.wait_status(runs["paused"], "PAUSED")
    home.wait_status(runs["asking"], "WAITING_APPROVAL")
    home.wait_file("attempts")
    home.ctl("backup", home.work / "backup")
    calls = [*LISTS, *(f"show {run}" for run in runs.values()), f"logs {runs['budget']}"]
    return Work(port, token, hook, runs, {call: home.json(*call.split()) for call in calls})


def check_history(home, work, *changed):
    for call, old in work.shown.items():
        if call not in changed:
            assert with_old_keys(home.json(*call.split()), old) == old, call


def check_budgets(home, work):
    assert home.json("limits", "budget")["started_in_window"] == 2
    assert home.json("run", "budget", "--idempotency-key", "k")["id"] == work.runs["keyed"]
    remote = {"FLOW_SERVER": f"http://127.0.0.1:{work.port}", "FLOW_TOKEN": work.token}
    assert home.json("run", "budget", env=remote)["output"] == {"n": "5000"}
    for flow in "budget", "budget.yaml", "cooling", "cooling.yaml", "running.yaml":
        assert "Run limit reached" in home.ctl("run", flow, code=75).stderr
    home.ctl("run", "paused.yaml", env={"CALLERS": "another"}, code=75)
    home.ctl("exec", "--name", "sync", "--cooldown", "1h", "--", "true", code=75)
    home.ctl("run", "budget", "-i", "target=staging")


def check_triggers(home, work):
    assert post_hook(home, work.hook, "first", port=work.port)[1]["duplicate"]
    assert home.json("event", "order.paid", "--id", "17")["duplicate"]
    (home.work / "seen").unlink()
    (run,) = post_hook(home, work.hook, "second", port=work.port)[1]["run_ids"]
    home.ctl("wait", run)
    assert (home.ctl("logs", run).stdout, home.read("seen")) == ("***\n", SECRET + "\n")
    assert not home.json("apply", "hooked.yaml")["changed"]
    assert post_hook(home, work.hook, "third", port=work.port)[0] == 202


def check_waiting_runs(home, work):
    home.ctl("approve", work.runs["asking"])
    assert step(home.json("wait", work.runs["asking"]), "ask")["output"]["approved"]

    assert home.json("signal", "go", "--correlation", "child")["matched"] == 1
    assert step(home.json("wait", work.runs["paused"]), "early")["output"] == {"n": 1}
    assert home.ctl("logs", work.runs["paused"]).stdout == "*** kept\n"
    assert home.read("resumed") == "the-callers kept\n"

    home.write("mended", "")
    assert step(home.json("retry", work.runs["broken"]), "once")["reused"]
    assert home.read("ran") == "once\n"


def finish_running_step(home, work):
    """The error of each attempt, and the run's log."""
    home.write("go", "")
    long = step(home.json("wait", work.runs["running"]), "long")
    assert long["output"] == {"n": "1"}
    errors = [attempt["error"] and attempt["error"]["type"] for attempt in long["attempts"]]
    return errors, home.ctl("logs", work.runs["running"]).stdout


def test_a_live_home_goes_on_under_the_new_programs(home, upgrade, work):
    old_daemon = home.daemon_pid()
    upgrade()
    check_history(home, work)
    assert not alive(old_daemon)
    for check in check_budgets, check_triggers, check_waiting_runs:
        check(home, work)
    assert finish_running_step(home, work) == ([None], "before\nafter ***\nscratch\n")
    assert len(home.read("attempts").split()) == 1
    assert home.json("prune", "--older-than", "0")["kept_for_keys"] == 1


def test_a_backup_is_restored_by_the_new_programs(home, upgrade, work):
    home.ctl("cancel", work.runs["running"])
    home.ctl("wait", work.runs["running"], code=130)
    home.ctl("daemon", "stop")
    shutil.rmtree(home.path)
    until(lambda: not home.processes(), "the old home's processes to end")
    upgrade()
    home.sh('install -D -m 600 backup "$FLOW_HOME/flowd.db"; flowctl daemon start')
    check_history(home, work, f"show {work.runs['running']}")
    for check in check_budgets, check_triggers, check_waiting_runs:
        check(home, work)
    errors, log = finish_running_step(home, work)
    assert (errors, log) == (["AttemptLostError", None], "before\nafter ***\nscratch\n")


@pytest.mark.parametrize("call", ["run gate.yaml", "exec --name g --max-concurrent 1 sh gate.sh"])
def test_work_that_an_old_caller_waits_for_is_done_once(home, upgrade, call):
    home.write("gate.sh", "echo >> started; until [ -e go ]; do sleep 0.02; done; echo done")
    home.write("gate.yaml", "{run_limits: {max_concurrent_runs: 1}, steps: [run: sh gate.sh]}")
    caller = home.start(*call.split())
    home.wait_file("started")
    upgrade()
    home.ctl(*call.split(), code=75)
    home.write("go", "")
    assert home.json("wait", "last")["status"] == "SUCCEEDED"
    assert home.read("started") == "\n"
    assert caller.wait() == 69 and "flowctl is version 1.0.0" in caller.stderr.read()


def test_a_daemon_that_was_started_by_hand_is_restarted_in_place(home, upgrade):
    daemon = home.serve("--workers", 7)
    run = home.detach(home.write("asking.yaml", FLOWS["asking"]))
    upgrade()
    assert "flowctl daemon restart" in home.ctl("runs", code=69).stderr
    home.ctl("daemon", "restart")
    status = home.json("daemon", "status")
    assert (status["pid"], status["workers"]) == (daemon.pid, 7)
    home.wait_status(run, "WAITING_APPROVAL")
    home.ctl("approve", run)
    home.ctl("wait", run)
