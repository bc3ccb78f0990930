"""The commands that list, show and steer."""

import re

from support.home import step


def test_flows_are_applied_listed_limited_and_deleted(home):
    home.write("a.json", {"description": "two\nlines \033[2J", "steps": [{"run": "true"}]})
    home.write("b.json", {"steps": [{"run": "true"}]})
    home.write("bad.json", {"steps": [{"rnu": "true"}]})
    home.ctl("apply", "a.json", "bad.json", code=2)
    assert home.json("flows") == []
    assert home.ctl("apply", "a.json", "b.json").stdout == "Applied a@1\nApplied b@1\n"
    assert home.ctl("apply", "a.json").stdout == "a@1 is unchanged\n"
    assert "20 per 1d" in home.ctl("limits", "a", "--max-runs", "20", "--window", "1d").stdout
    assert re.search(r"^2 \(current\) .* 20 per 1d", home.ctl("versions", "a").stdout, re.M)
    assert home.json("run", "a@1")["version"] == 1
    header, first, _ = home.ctl("flows").stdout.splitlines()
    assert first[header.index("DESCRIPTION") :] == "two lines [2J"
    assert first[header.index("LAST RUN") :].startswith("SUCCEEDED")
    home.ctl("delete", "b")
    assert [flow["name"] for flow in home.json("flows")] == ["a"]


def test_a_stray_file_does_not_stand_in_for_a_stored_flow(home):
    home.write("job", "steps: [{run: echo from the file}]")
    assert "./job" in home.ctl("run", "job", code=2).stderr
    assert home.ctl("run", "./job").stdout == "from the file\n"


def test_runs_are_listed_waited_for_and_cancelled(home):
    good, bad, slow = (
        home.ctl("exec", "--detach", *command).stdout.strip()
        for command in (["true"], ["false"], ["sleep", "600"])
    )
    home.ctl("wait", slow, "absent", code=2)
    home.ctl("cancel", "absent", slow, code=2)
    assert home.json("wait", "last", code=130)["id"] == slow
    assert home.json("wait", good[:-1])["status"] == "SUCCEEDED"
    assert [run["id"] for run in home.json("wait", bad, slow, good, code=1)] == [bad, slow, good]
    assert [run["id"] for run in home.json("runs", "--limit", "2")] == [slow, bad]
    _, row = home.ctl("runs", "--status", "failed").stdout.splitlines()
    assert row.split()[:3] == [bad, "exec:false@1", "FAILED"]
    assert home.json("runs", "--flow", "exec:true")[0]["id"] == good


def test_show_draws_children_and_tells_how_to_go_on(home):
    home.write("child.yaml", "steps: [{name: ask, approval: {message: Ship it}}]")
    home.write("parent.yaml", "steps: [{name: ship, flow: ./child.yaml}]")
    run = home.detach("parent.yaml")
    home.wait_status(run, "WAITING_APPROVAL")
    shown = home.ctl("show", run).stdout
    assert re.search(r"^ship .*\n└ ask +WAITING_APPROVAL", shown, re.M)
    home.sh(re.search("flowctl reject .*", shown)[0] + " -m 'not today'")
    assert "not today" in home.ctl("wait", run, code=1).stderr
    assert len(home.json("runs", "--parent", run)) == 1


def test_a_directive_pauses_and_a_signal_resumes(home):
    home.ctl("step", "finish", code=2)
    home.write("f.yaml", "steps: [{name: job, run: flowctl step pause done --correlation 7}]")
    run = home.detach("f.yaml")
    home.wait_status(run, "PAUSED")
    home.ctl("signal", "done", code=2)
    sent = home.ctl("signal", "done", "--correlation", "7", "--payload", "[1,2]")
    assert sent.stdout == '{"matched": 1}\n'
    assert step(home.json("wait", run), "job")["output"]["signal"] == [1, 2]


def test_a_secret_loses_only_its_last_line_end(home):
    home.ctl("secret", "set", "KEY", input="", code=2)

    def said(value, code=0):
        return home.ctl("secret", "set", "KEY", input=value, text=False, code=code).stderr

    assert b"as UTF-8" in said("key\r\n".encode("utf-16"), code=2)
    assert b"is kept" in said(b"key\n\n")
    assert b"is kept" not in said(b"first line\nsecond line\r\n")
    home.write("f.json", {"secrets": ["KEY"], "steps": [{"run": 'printf %s "$KEY" >got'}]})
    home.ctl("run", "f.json")
    assert (home.work / "got").read_bytes() == b"first line\nsecond line"
    assert home.ctl("secret", "list").stdout.splitlines()[1].startswith("KEY ")
    home.ctl("secret", "remove", "KEY")
    assert home.json("secret", "list") == []


def test_runs_are_listed_with_their_data_and_never_cut_short_in_silence(home):
    home.ctl("apply", home.write("f.yaml", "{steps: [{sleep_seconds: 0}], output: {a: 1}}"))
    inputs = [{"n": n, "pad": "x" * (3 << 20 if n < 3 else 0)} for n in range(21)]
    for data in inputs:
        home.http("POST", "/v1/runs?wait=true", {"flow": "f", "input": data})
    listed = home.json("runs")
    assert [run["input"] for run in reversed(listed)] == inputs
    assert listed[0]["output"] == {"a": 1}
    assert len(home.http("GET", "/v1/runs?limit=50")[1]["runs"]) == 20, "a page's size is bounded"
    assert home.http("GET", "/v1/runs?limit=21&brief=true")[1]["next"] is None
    assert "--limit" in home.ctl("runs").stderr
    assert home.ctl("runs", "--limit", "5").stderr == ""


def test_an_approval_names_its_account_where_no_user_is_set(home):
    run = home.detach(home.write("f.yaml", "steps: [{approval: {}}]"))
    approved = home.json("approve", run, env={"USER": ""})
    assert approved["steps"][0]["output"]["by"] == home.call("id", "-un").stdout.strip()


def test_a_signal_that_misses_its_runs_pause_says_so(home):
    run = home.detach(home.write("f.yaml", "steps: [{pause: {signal: s, correlation: job}}]"))
    result = home.ctl("signal", "s", "--run", run)
    assert result.stdout == '{"matched": 0, "kept": true}\n'
    assert "paused on another signal or correlation" in result.stderr


def test_the_bare_name_of_an_exec_leads_to_its_flow(home):
    home.ctl("exec", "--name", "db", "true")
    assert "Did you mean 'exec:db'?" in home.ctl("limits", "db", code=2).stderr


def test_changing_limits_applies_no_flow(home):
    """A token may start an applied flow, and one made by exec runs whatever its input names."""
    home.ctl("exec", "--name", "deploy", "--", "true")
    assert "Did you mean 'exec:deploy'?" in home.ctl("limits", "deploy", code=2).stderr
    home.ctl("limits", "exec:deploy", "--max-concurrent", "1")
    home.ctl("run", home.write("draft.json", {"steps": [{"run": "true"}]}))
    home.ctl("limits", "draft", "--cooldown", "1h")
    home.ctl("run", "draft", code=75)
    assert [flow["applied"] for flow in home.json("flows")] == [False, False]
