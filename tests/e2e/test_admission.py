"""Run limits, slots and workers, through the real programs."""

import json
import os
import re
import signal

import pytest

from support.home import alive, step, until

HOLD = {"pause": {"signal": "go"}}


@pytest.mark.parametrize(
    "limits, admitted",
    [
        ({"max_concurrent_runs": 2}, 2),
        ({"max_runs_per_window": 2}, 2),
        ({"cooldown_seconds": 600}, 1),
    ],
)
def test_64_callers_at_once_never_pass_a_limit(home, limits, admitted):
    flow = home.write("f.json", {"run_limits": limits, "steps": [HOLD]})
    callers = [home.start("run", flow, "--detach") for _ in range(64)]
    assert sorted(c.wait() for c in callers) == [0] * admitted + [75] * (64 - admitted)
    assert len(home.json("runs", "--limit", "100")) == admitted


def test_a_refusal_is_429_or_exit_75_and_names_the_holder(home):
    flow = home.write("f.json", {"run_limits": {"max_concurrent_runs": 1}, "steps": [HOLD]})
    holder = home.detach(flow)
    message = (
        "Run limit reached: This flow allows 1 concurrent run(s) and 1 are already in progress"
    )
    refused = home.ctl("run", flow, code=75)
    assert message in refused.stderr and holder in refused.stderr
    status, body, headers = home.http("POST", "/v1/runs", {"flow": "f"})
    assert (status, headers["Retry-After"]) == (429, "1")
    assert body["error"]["message"] == message
    assert body["error"]["blocking_runs"] == [holder]
    assert home.json("limits", "f")["holders"] == [holder]


def test_versions_and_the_current_one(home):
    def write(word):
        return home.write("f.json", {"steps": [{"run": f"echo {word}"}]})

    assert home.json("run", write("one"))["version"] == 1
    assert home.json("run", write("two"))["version"] == 2
    assert home.ctl("run", "f").stdout == "two\n"
    home.ctl("apply", write("one"))
    assert home.json("run", write("three"))["version"] == 3
    assert home.ctl("run", "f").stdout == "one\n"
    assert home.ctl("run", "f@2").stdout == "two\n"
    home.ctl("limits", "f", "--cooldown", "1h")
    assert [v["version"] for v in home.json("versions", "f") if v["current"]] == [4]
    home.ctl("run", "f", code=75)
    other = home.write("other/f.json", {"steps": [{"run": "true"}]})
    assert "--force" in home.ctl("apply", other, code=2).stderr
    home.ctl("apply", other, "--force")


def test_a_slot_comes_back_when_daemon_and_step_are_both_killed(home):
    flow = home.write(
        "f.json",
        {
            "run_limits": {"max_concurrent_runs": 1},
            "steps": [{"name": "a", "run": "echo $$ $PPID > pids; exec sleep 600"}],
        },
    )
    run = home.detach(flow, "--no-retry")
    command, supervisor = map(int, home.wait_file("pids").split())
    home.kill_daemon()
    for pid in supervisor, command:
        os.kill(pid, signal.SIGKILL)
    until(lambda: not alive(command))
    assert home.json("wait", run, code=1)["error"]["type"] == "AttemptLostError"
    home.detach(flow)


def test_a_flow_with_a_limit_of_one_fans_out_to_itself(home):
    flow = home.write(
        "f.yaml",
        """
        run_limits: {max_concurrent_runs: 1}
        inputs: {kids: {type: array, default: [1, 2, 3]}}
        steps:
          - {for_each: "${{ input.kids }}", flow: ./f.yaml, input: {kids: []}}
          - run: echo x >> ran
        """,
    )
    assert "--wait-for-slot" in home.ctl("run", flow).stderr
    assert home.read("ran") == "x\n" * 4


def test_steps_that_wait_for_runs_give_up_their_workers(home):
    home.serve("--workers", "2")
    home.write("inner.json", {"steps": [{"run": "echo x >> ran"}]})
    nested = [{"run": ["flowctl", "run", "inner.json"]}] * 2
    home.ctl("run", home.write("outer.json", {"steps": [{"parallel": nested}]}))
    assert home.read("ran") == "x\nx\n"


def test_waiting_for_a_slot_that_ones_own_run_holds_is_refused(home):
    flow = home.write(
        "f.json",
        {
            "run_limits": {"max_concurrent_runs": 1},
            "steps": [{"name": "a", "run": "flowctl run f --wait-for-slot"}],
        },
    )
    result = home.ctl("run", flow, "--no-retry", "--json", code=1)
    assert step(json.loads(result.stdout), "a")["attempts"][0]["exit_code"] == 75
    assert "would never end" in result.stderr


def test_a_resent_request_makes_one_run(home):
    home.ctl("apply", home.write("f.json", {"steps": [HOLD]}))
    headers = {"X-Flow-Request-Id": "0001"}
    first = home.http("POST", "/v1/runs", {"flow": "f"}, headers)[1]
    home.kill_daemon()
    home.ctl("daemon", "start")
    assert home.http("POST", "/v1/runs", {"flow": "f"}, headers)[1]["id"] == first["id"]
    assert len(home.json("runs")) == 1


def test_retry_obeys_the_limits_and_takes_a_fixed_file(home):
    def write(second):
        steps = [{"name": "a", "run": "echo a >> ran"}, {"name": "b", "run": second}]
        return home.write("f.json", {"run_limits": {"max_runs_per_window": 2}, "steps": steps})

    failed = home.json("run", write("false"), "--no-retry", code=1)["id"]
    fixed = write('echo "b $WHO" >> ran')
    home.ctl("retry", failed, "--file", fixed, env={"WHO": "second"})
    assert home.read("ran") == "a\nb second\n"
    home.ctl("retry", failed, code=75)


def test_retry_tells_of_reused_steps_in_their_order(home):
    steps = [{"name": name, "run": "true"} for name in "abc"] + [{"run": 'test "$FIXED"'}]
    home.ctl("run", home.write("f.json", {"steps": steps}), "--no-retry", code=1)
    told = home.ctl("retry", "last", env={"FIXED": "1"}).stderr
    assert re.findall(r"(\w) reused", told) == ["a", "b", "c"]
