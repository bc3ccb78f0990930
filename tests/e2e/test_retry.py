"""A retry reuses only what is still true."""

import signal

import pytest

from support.home import step

LAST = {"name": "last", "run": "test -e fixed"}


def say(name, text=None):
    return {"name": name, "run": f"echo {text or name}"}


def fail_once(home, steps, *options, env=None, **more):
    home.write("f.yaml", {"retry": {"attempts": 1}, "steps": steps, **more})
    run = home.json("run", "f.yaml", *options, env=env, code=1)["id"]
    home.write("fixed", "")
    return run


def mend(home, steps, **more):
    return home.write("f.yaml", {"retry": {"attempts": 1}, "steps": steps, **more})


@pytest.mark.parametrize(
    "steps, more, ran",
    [
        ([say("a"), say("b", "new"), say("c")], {}, "new c"),
        ([say("a"), say("added"), say("b"), say("c")], {}, "added b c"),
        ([say("a"), say("c")], {}, "c"),
        ([say("a"), {**say("b"), "timeout_seconds": 99}, say("c")], {}, ""),
        ([say("a"), say("b"), say("c")], {"env": {"X": "1"}}, "a b c"),
    ],
)
def test_a_changed_step_runs_again_with_all_that_follows(home, steps, more, ran):
    run = fail_once(home, [say("a"), say("b"), say("c"), LAST])
    retried = home.ctl("retry", run, "--file", mend(home, [*steps, LAST], **more))
    assert retried.stdout.split() == ran.split()


def test_a_changed_child_file_runs_again_from_its_change(home):
    home.write("kid.yaml", {"retry": {"attempts": 1}, "steps": [say("a"), say("b"), LAST]})
    run = fail_once(home, [say("before"), {"flow": "kid.yaml"}])
    home.write("kid.yaml", {"steps": [say("a"), say("b", "new"), LAST]})
    assert home.ctl("retry", run, "--file", "f.yaml").stdout == "new\n"


@pytest.mark.parametrize("change", ["nothing", "its message", "a later step", "a variable"])
def test_an_approval_stands_only_for_what_was_approved(home, change):
    def steps(message="to ${{ env.TO }}?", last=LAST):
        return [{"name": "gate", "approval": {"message": message}}, last]

    run = home.detach(mend(home, steps()), env={"TO": "staging"})
    home.ctl("approve", run)
    home.ctl("wait", run, code=1)
    if change == "its message":
        mend(home, steps(message="PROD?"))
    if change == "a later step":
        mend(home, steps(last=say("last")))
    env = {"TO": "prod" if change == "a variable" else "staging"}
    again = home.json("retry", run, "--file", "f.yaml", "-d", env=env)["id"]
    assert step(home.json("show", again), "gate")["reused"] == (change == "nothing")


def test_a_step_that_left_files_runs_again(home):
    fetch = {"name": "fetch", "run": 'echo data > "$FLOW_SANDBOX_DIR/file"'}
    load = {"name": "load", "run": 'test -e fixed; ls "$FLOW_SANDBOX_DIR"'}
    retried = home.ctl("retry", fail_once(home, [say("a"), fetch, load]))
    assert retried.stdout == "file\n" and "is gone: fetch" in retried.stderr


@pytest.mark.parametrize("when", ["before the retry", "during it"])
@pytest.mark.parametrize("correlation", ["${{ run.id }}", "job-${{ run.id }}"])
def test_a_retry_takes_the_callback_addressed_to_the_first_run(home, when, correlation):
    pause = {"name": "wait", "pause": {"signal": "done", "correlation": correlation}}
    first = home.detach(mend(home, [say("submit"), pause]))
    home.wait_status(first, "PAUSED")
    home.ctl("cancel", first)
    home.ctl("wait", first, code=130)
    address = correlation.replace("${{ run.id }}", first)
    call_back = ["signal", "done", "--correlation", address, "--payload", '{"n": 1}']
    if when == "before the retry":
        home.ctl(*call_back)
    again = home.json("retry", first, "-d")["id"]
    if when == "during it":
        assert home.json(*call_back) == {"matched": 1}
    assert step(home.json("wait", again), "wait")["output"] == {"n": 1}


def test_a_retry_says_what_it_reuses_and_what_differs(home):
    steps = [say("a", "$TARGET $SAME"), LAST]
    run = fail_once(home, steps, env={"TARGET": "staging", "SAME": "1", "OTHER": "1"})
    home.ctl("apply", mend(home, [*steps, say("more")]))
    said = home.ctl("retry", run, env={"TARGET": "prod", "SAME": "1"}).stderr
    assert f"Reuses from run {run}: a\n" in said
    assert "file has changed" in said and "current version has changed" in said
    assert "first run's: TARGET\n" in said and "staging" not in said and "prod" not in said


def test_only_a_shell_retries_what_a_shell_started(home):
    run = fail_once(home, [LAST])
    status, reply, _ = home.http("POST", f"/v1/runs/{run}/retry")
    assert (status, reply["error"]["command"]) == (409, f"flowctl retry {run}")
    home.ctl("apply", home.write("g.yaml", {"retry": {"attempts": 1}, "steps": [{"run": "false"}]}))
    run = home.http("POST", "/v1/runs?wait=true", {"flow": "g"})[1]["id"]
    assert home.http("POST", f"/v1/runs/{run}/retry")[0] == 201


def test_a_successful_retry_takes_over_the_key(home):
    key = ["--idempotency-key", "job"]
    run = fail_once(home, [LAST], *key)
    home.ctl("run", "f.yaml", *key, code=1)
    again = home.json("retry", run)["id"]
    assert home.json("run", "f.yaml", *key)["id"] == again
    home.ctl("run", mend(home, [say("other")]), *key, code=2)


def test_interrupting_a_caller_that_joined_leaves_the_run_alone(home):
    mend(home, [{"run": "echo up; until [ -e go ]; do sleep 0.02; done"}])
    run = home.detach("f.yaml", "--idempotency-key", "job")
    joiner = home.start("run", "f.yaml", "--idempotency-key", "job")
    assert joiner.stdout.readline() == "up\n"
    joiner.send_signal(signal.SIGINT)
    assert joiner.wait() == 130
    home.write("go", "")
    home.ctl("wait", run)


def test_what_read_the_files_of_a_repeated_step_runs_again(home):
    steps = [
        {"name": "fetch", "run": 'echo fetch; touch "$FLOW_SANDBOX_DIR/data"'},
        say("charge"),
        {"name": "check", "run": 'echo check; ls "$FLOW_SANDBOX_DIR" >&2; echo n=1 >$FLOW_OUTPUT'},
        {"name": "report", "run": ["echo", "${{ steps.check.output.n }}"]},
        LAST,
    ]
    assert home.ctl("retry", fail_once(home, steps)).stdout.split() == ["fetch", "check", "1"]


@pytest.mark.parametrize("target, status", [("staging", "SUCCEEDED"), ("prod", "WAITING_APPROVAL")])
def test_an_approval_is_asked_again_when_a_named_variable_differs(home, target, status):
    flow = mend(home, [{"approval": {}}, say("deploy", "$TARGET"), LAST])
    run = home.detach(flow, env={"TARGET": "staging"})
    home.wait_status(run, "WAITING_APPROVAL")
    home.ctl("approve", run)
    home.wait_status(run, "FAILED")
    home.write("fixed", "")
    retry = home.ctl("retry", run, "--detach", env={"TARGET": target}).stdout.strip()
    assert home.wait_status(retry, "SUCCEEDED", "WAITING_APPROVAL")["status"] == status
