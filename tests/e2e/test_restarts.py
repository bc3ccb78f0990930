"""The daemon is killed in each state that a run can be in."""

import pytest

from support.home import alive, step, until

GATE = "echo ran >> log; until [ -e go ]; do sleep 0.01; done"
FAIL_ONCE = 'echo ran >> log; [ "$FLOW_ATTEMPT" = 2 ]'

# The step under test, the status in which the daemon dies, and what lets the run go on.
STATES = {
    "running": ({"run": GATE}, "RUNNING", None),
    "condition": ({"if": GATE, "run": "true"}, "RUNNING", None),
    "parallel": (
        {"parallel": [{"name": "p", "run": GATE}, {"needs": ["p"], "run": "true"}]},
        "RUNNING",
        None,
    ),
    "for_each": ({"for_each": [1], "run": GATE}, "RUNNING", None),
    "child": ({"flow": "./kid.json"}, "RUNNING", None),
    "pause": ({"pause": {"signal": "go"}}, "PAUSED", ["signal", "go", "--run"]),
    "directive": ({"run": "flowctl step pause go"}, "PAUSED", ["signal", "go", "--run"]),
    "approval": ({"approval": {"message": "ok?"}}, "WAITING_APPROVAL", ["approve"]),
}


@pytest.mark.parametrize("state", STATES)
def test_an_attached_run_ends_with_the_right_output(home, state):
    definition, status, resume = STATES[state]
    home.write("kid.json", {"steps": [{"run": GATE}]})
    steps = [{"run": "echo before"}, {"name": "s", **definition}, {"run": "echo after"}]
    attached = home.start("run", home.write("f.json", {"steps": steps}))
    assert attached.stdout.readline() == "before\n"
    run = home.json("show", "last")["id"]
    home.wait_status(run, status)
    if not resume:
        home.wait_file("log")
    home.kill_daemon()
    home.ctl(*resume, run) if resume else home.write("go", "")
    assert (attached.stdout.read(), attached.wait()) == ("after\n", 0)
    assert home.read("log") == ("" if resume else "ran\n")


@pytest.mark.parametrize(
    "definition, status",
    [
        ({"sleep_seconds": "1h"}, "SLEEPING"),
        ({"run": "false", "retry": {"backoff_seconds": [600]}}, "RETRYING"),
    ],
)
def test_a_timer_keeps_its_due_time(home, definition, status):
    run = home.detach(home.write("f.json", {"steps": [{"name": "s", **definition}]}))
    until(lambda: step(home.json("show", run), "s")["status"] == status)
    before = home.json("show", run)
    home.kill_daemon()
    assert home.json("show", run) == before
    home.ctl("cancel", run)
    home.ctl("wait", run, code=130)


def test_timers_that_came_due_meanwhile_fire(home):
    steps = [
        {"run": FAIL_ONCE, "retry": {"backoff_seconds": [0.2]}},
        {"sleep_seconds": 0.2},
        {"pause": {"signal": "go", "timeout_seconds": 0.2}},
    ]
    run = home.detach(home.write("f.json", {"steps": steps}))
    home.kill_daemon()
    assert home.json("wait", run, code=1)["error"]["type"] == "PauseTimeoutError"
    assert home.read("log") == "ran\nran\n"


def test_a_pending_run_and_a_finally_step(home):
    daemon = home.serve("--workers", "1")
    first = home.detach(
        home.write("a.json", {"steps": [{"run": "true"}], "finally": [{"run": GATE}]})
    )
    home.wait_file("log")
    second = home.detach(home.write("b.json", {"steps": [{"run": "echo second >> log"}]}))
    assert home.json("show", second)["status"] == "PENDING"
    daemon.kill()
    daemon.wait()
    home.write("go", "")
    home.ctl("wait", first, second)
    assert home.read("log") == "ran\nsecond\n"


def test_a_signal_sent_during_the_step_before_the_pause_is_kept(home):
    steps = [{"run": GATE}, {"name": "p", "pause": {"signal": "go"}}]
    run = home.detach(home.write("f.json", {"steps": steps}))
    sent = home.json("signal", "go", "--run", run, "--payload", '{"n": 1}')
    assert sent == {"matched": 0, "kept": True}
    home.kill_daemon()
    home.write("go", "")
    assert step(home.json("wait", run), "p")["output"] == {"n": 1}
    assert home.json("signal", "go", "--run", run) == {"matched": 0}


def test_a_pause_releases_a_sandbox_that_an_earlier_daemon_opened(home):
    steps = [
        {"run": 'sleep 600 & echo "$! $FLOW_SANDBOX_DIR" > server'},
        {"run": GATE},
        {"approval": {"message": "ok?"}},
        {"run": 'test -d "$FLOW_SANDBOX_DIR" && echo "$FLOW_SANDBOX_DIR"'},
    ]
    run = home.detach(home.write("f.json", {"steps": steps}))
    home.wait_file("log")
    server, folder = home.read("server").split()
    home.kill_daemon()
    assert alive(server)
    home.write("go", "")
    assert "sleep" in home.wait_status(run, "WAITING_APPROVAL")["notices"][-1]
    assert not alive(server) and not (home.work / folder).exists()
    home.ctl("approve", run)
    home.ctl("wait", run)
    assert home.ctl("logs", run).stdout.strip() != folder


def test_approve_and_reject_at_once_have_one_winner(home):
    run = home.detach(home.write("f.json", {"steps": [{"approval": {"message": "ok?"}}]}))
    callers = [home.start(verb, run) for verb in ["approve", "reject"] * 4]
    assert sorted(caller.wait() for caller in callers) == [0] + [2] * 7
