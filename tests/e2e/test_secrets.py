"""Secrets reach the steps that need them, and nothing that is stored or shown."""

import json

import pytest

from support.home import step
from support.server import Server

SECRET = "hunter2-s3cr3t"
ENV = {"TOKEN": SECRET}
TAKE = {"env": {"GOT": "${{ input.key }}"}, "run": 'echo "$GOT"; printf %s "$GOT" > got'}


def assert_stored_nowhere(home):
    home.ctl("daemon", "stop")
    files = [path for path in home.path.rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []


def assert_subscriber_masks(home):
    run = home.json("runs", "--flow", "sub")[0]["id"]
    assert home.json("wait", run)["input"] == {"key": "***"}
    assert (home.ctl("logs", run).stdout, home.read("got")) == ("***\n", SECRET)


def test_a_secret_in_a_steps_event_stays_secret_through_a_replay(home):
    home.ctl("apply", home.write("sub.yaml", {"triggers": [{"event": "e"}], "steps": [TAKE]}))
    send = r'flowctl event e --id "$TOKEN" --payload "{\"key\": \"$TOKEN\"}"'
    home.ctl("run", home.write("f.yaml", {"secrets": ["TOKEN"], "steps": [{"run": send}]}), env=ENV)
    assert_subscriber_masks(home)
    delivery = home.json("deliveries")[0]["id"]
    assert home.json("deliveries", "show", delivery)["payload"] == {"key": "***"}
    home.ctl("deliveries", "replay", delivery)
    assert_subscriber_masks(home)
    assert_stored_nowhere(home)


def test_a_secret_in_a_steps_signal_stays_secret_early_or_late(home):
    pauses = [{"name": name, "pause": {"signal": name, "correlation": "c"}} for name in "ab"]
    show = {"run": ["echo", "${{ steps.a.output.key }}", "${{ steps.b.output.key }}"]}
    run = home.detach(home.write("sub.yaml", {"steps": [*pauses, show]}))
    payload = r'"{\"key\": \"$TOKEN\"}"'
    send = f"for s in b a; do flowctl signal $s --correlation c --payload {payload}; done"
    home.ctl("run", home.write("f.yaml", {"secrets": ["TOKEN"], "steps": [{"run": send}]}), env=ENV)
    assert step(home.json("wait", run), "b")["output"] == {"key": "***"}
    assert home.ctl("logs", run).stdout == "*** ***\n"
    assert_stored_nowhere(home)


def test_a_secret_input_is_masked_from_every_entry_point(home):
    flow = {"inputs": {"key": {"secret": True}}, "triggers": [{"event": "e"}], "steps": [TAKE]}
    home.ctl("apply", home.write("sub.yaml", flow))
    home.ctl("run", "sub", "-i", f"key={SECRET}", "--idempotency-key", "k")
    assert_subscriber_masks(home)
    home.ctl("event", "e", "--payload", json.dumps({"key": SECRET}))
    assert_subscriber_masks(home)
    home.ctl(
        "trigger", "add", "sub", "--event", "f", "--input", json.dumps({"key": SECRET}), code=2
    )
    assert_stored_nowhere(home)


def test_a_value_masked_by_one_step_is_masked_in_the_next(home):
    steps = [{"run": 'echo "::add-mask::$TOKEN"'}, {"run": 'echo "is $TOKEN"'}]
    assert home.ctl("run", home.write("f.yaml", {"steps": steps}), env=ENV).stdout.endswith(
        "is ***\n"
    )
    assert_stored_nowhere(home)


def test_a_mask_line_counts_behind_an_unfinished_line_of_stderr(home):
    script = 'printf "wait... " >&2; echo "::add-mask::$TOKEN"; echo "is $TOKEN"'
    home.write("f.yaml", {"steps": [{"run": script}]})
    shown = home.sh("flowctl run -q f.yaml 2>&1", env=ENV).stdout
    assert shown == "wait... \n::add-mask::***\nis ***\n"
    assert_stored_nowhere(home)


@pytest.mark.parametrize("items", [{}, {"for_each": [1, 2]}])
def test_a_value_masked_by_a_child_is_masked_in_its_parent_and_in_retries(home, items):
    home.write("token", SECRET)
    login = home.write("login.yaml", {"steps": [{"run": 'echo "::add-mask::$(cat token)"'}]})
    steps = [{"flow": login, **items}, {"run": "cat token; false", "retry": {"attempts": 1}}]
    assert home.ctl("run", home.write("f.yaml", {"steps": steps}), code=1).stdout.endswith("\n***")
    for _ in range(2):
        assert home.ctl("retry", "last", code=1).stdout == "***"
    assert_stored_nowhere(home)


def test_a_child_that_is_retried_by_itself_keeps_its_parents_masks(home):
    home.write("token", SECRET)
    use = home.write("use.yaml", {"retry": {"attempts": 1}, "steps": [{"run": "cat token; false"}]})
    steps = [{"run": 'echo "::add-mask::$(cat token)"'}, {"name": "use", "flow": use}]
    home.ctl("run", home.write("f.yaml", {"steps": steps}), code=1)
    child = step(home.json("show", "last"), "use")["child_run_id"]
    assert home.ctl("retry", child, code=1).stdout == "***"


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_secret_in_a_steps_answer_stays_secret(home, verb):
    run = home.detach(home.write("gate.yaml", {"steps": [{"name": "gate", "approval": {}}]}))
    steps = [{"run": f'flowctl {verb} {run} -m "with $TOKEN"'}]
    home.ctl("run", home.write("f.yaml", {"secrets": ["TOKEN"], "steps": steps}), env=ENV)
    assert step(home.json("show", run), "gate")["output"]["comment"] == "with ***"
    assert_stored_nowhere(home)


def test_only_the_owner_sees_the_arguments_of_an_exec(home):
    server = Server(home)
    run = json.loads(home.ctl("exec", "--json", "--", "true", f"-p{SECRET}").stdout)
    assert home.json("show", run["id"])["input"]["command"] == ["true", f"-p{SECRET}"]
    token = server.token("admin")
    for route in ("/v1/runs", f"/v1/runs/{run['id']}"):
        assert '["true", "***"]' in json.dumps(server.http(token, "GET", route)[1])
    assert_stored_nowhere(home)


def test_only_exec_starts_an_exec_flow(home):
    home.ctl("exec", "--name", "x", "--", "true")
    body = {"flow": "exec:x", "input": {"command": ["touch", "ran"]}}
    assert home.http("POST", "/v1/runs", body)[0] == 403
    home.ctl("run", "exec:x", "--input", json.dumps(body["input"]), code=2)
    home.ctl("trigger", "add", "exec:x", "--event", "e", code=2)
    child = home.ctl("run", home.write("f.yaml", {"steps": [body]}), code=None)
    assert child.returncode != 0 and not (home.work / "ran").exists()


def test_a_shell_line_given_to_exec_as_its_program_is_not_stored(home):
    home.ctl("exec", "true")
    for words in ([f"PW={SECRET}", "true"], [f"mysql -p{SECRET}"]):
        assert "no shell reads" in home.ctl("exec", "--", *words, code=127).stderr
    assert_stored_nowhere(home)


def test_a_secret_in_a_key_or_an_id_is_not_stored(home):
    home.write("inner.yaml", {"steps": [{"run": "echo ran >>count"}]})
    keyed = 'flowctl run inner.yaml --idempotency-key "k-$TOKEN"'
    script = f'{keyed}; {keyed}; flowctl signal s --correlation c --id "$TOKEN"'
    home.ctl(
        "run", home.write("f.yaml", {"secrets": ["TOKEN"], "steps": [{"run": script}]}), env=ENV
    )
    assert home.read("count") == "ran\n"
    assert_stored_nowhere(home)
