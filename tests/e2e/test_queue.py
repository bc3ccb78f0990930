"""Policies for a request that does not fit, and pools, through the real programs."""

import json

from support.home import until

GATE = "until [ -e go ]; do sleep 0.02; done"


def gated(home, policy):
    run = f'echo "$INPUT_N" >>ran; {GATE}'
    limits = {"max_concurrent_runs": 1, "on_limit": policy}
    flow = {"inputs": {"n": {}}, "run_limits": limits, "steps": [{"run": run}]}
    home.ctl("apply", home.write("f.json", flow))


def attached(home, *args):
    caller = home.start(*args)
    assert "waiting for a slot" in caller.stderr.readline()
    return caller


def test_every_entry_point_waits_in_one_line_that_a_killed_daemon_keeps(home):
    gated(home, "queue")
    home.detach("f", "-i", "n=1")
    second = attached(home, "run", "f", "-i", "n=2")
    status, third, _ = home.http("POST", "/v1/runs", {"flow": "f", "input": {"n": "3"}})
    assert (status, third["status"]) == (202, "QUEUED")
    leaver = attached(home, "run", "f", "-i", "n=gone")
    cancelled = home.detach("f", "-i", "n=cancelled")
    last = home.detach("f", "-i", "n=4")
    home.ctl("run", "f", "--wait-for-slot=0", code=75)
    leaver.kill()
    home.ctl("cancel", cancelled)
    until(lambda: [r["attached"] for r in home.json("queue")] == [True, False, False])
    assert last in home.ctl("queue", "f").stdout
    assert home.json("limits", "f")["waiting"] == 3
    assert (len(home.json("runs")), home.json("show", "last")["id"]) == (1, last)
    waiting = home.start("wait", last)
    home.kill_daemon()
    home.write("go", "")
    assert (second.wait(), waiting.wait()) == (0, 0)
    assert home.read("ran").split() == ["1", "2", "3", "4"]
    home.ctl("wait", cancelled, code=130)


def test_a_superseded_caller_exits_75(home):
    gated(home, "latest")
    home.detach("f", "-i", "n=1")
    stored = home.detach("f", "-i", "n=2")
    caller = attached(home, "run", "f", "-i", "n=3", "--json")
    last = home.detach("f", "-i", "n=4")
    error = json.loads(caller.communicate()[0])["error"]
    assert (caller.returncode, error["code"]) == (75, "superseded")
    assert last in error["message"]
    assert home.json("wait", stored, code=75)["status"] == "SUPERSEDED"
    home.ctl("retry", stored, code=2)


def test_cancel_older_starts_once_the_older_command_has_gone(home):
    lock = ["exec", "--name", "x", "--max-concurrent", "1", "--on-limit", "cancel_older", "--"]
    script = f"trap 'sleep 0.1; echo out >>ran; exit' TERM; echo in >>ran; {GATE}"
    older = home.start(*lock, "sh", "-c", script)
    home.wait_file("ran")
    home.ctl(*lock, "sh", "-c", "echo newer >>ran")
    assert (older.wait(), home.read("ran").split()) == (130, ["in", "out", "newer"])


def test_a_policy_needs_a_limit_but_does_not_keep_one_from_being_lifted(home):
    for limits, problem in [({"on_limit": "lates"}, "latest"), ({"on_limit": "queue"}, "no limit")]:
        flow = home.write("bad.json", {"run_limits": limits, "steps": [{"run": "true"}]})
        assert problem in home.ctl("validate", flow, code=2).stderr
    home.ctl("exec", "--name", "x", "--on-limit", "queue", "--", "true", code=2)
    gated(home, "refuse")
    hook = ["trigger", "add", "f", "--webhook", "github"]
    assert "on_limit: latest" in home.ctl(*hook).stderr
    assert home.json("limits", "f", "--on-limit", "latest")["pinned"]["on_limit"] == "latest"
    assert "on_limit" not in home.ctl(*hook).stderr
    assert home.json("limits", "f", "--max-concurrent", "0")["allowed"]
    home.ctl("limits", "f", "--on-limit", "queue", code=2)


def test_a_pool_names_its_holders_and_refuses_a_wait_for_oneself(home):
    assert "pool set db" in home.ctl("exec", "--pool", "db", "--", "true", code=2).stderr
    home.ctl("pool", "set", "db", "1")
    inner = f"echo >started; {GATE}; flowctl exec --pool db -- true"
    holder = home.start("exec", "--pool", "db", "--", "sh", "-c", inner)
    home.wait_file("started")
    (held,) = home.json("pool", "list")[0]["holders"]
    waiter = home.start("exec", "--pool", "db", "--", "true")
    assert held["run_id"] in waiter.stderr.readline()
    home.ctl("pool", "remove", "db", code=2)
    home.write("go", "")
    assert "would never end" in holder.communicate()[1]
    assert (holder.returncode != 0, waiter.wait()) == (True, 0)
    home.ctl("pool", "remove", "db")
