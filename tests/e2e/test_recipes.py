"""Runs the recipes of docs/recipes.md as they are written."""

import json

import yaml
from support.home import ROOT, until
from support.hooks import post_hook
from support.pages import examples
from support.server import Server, free_port

GATE = "until [ -e go ]; do sleep 0.02; done"
ACTIONS = {"GITHUB_ACTIONS": "true", "GITHUB_SHA": "abc123", "GITHUB_RUN_ID": "42"}


def recipes(language, page="recipes"):
    return examples(ROOT / f"docs/{page}.md", language)


def recipe(language, holding):
    (found,) = [text for text in recipes(language) if holding in text]
    return found


def job_step(job):
    workflows = [yaml.safe_load(text).get("jobs", {}) for text in recipes("yaml")]
    (found,) = [jobs[job] for jobs in workflows if job in jobs]
    return found["steps"][-1]


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)


def test_the_cron_job_retries_and_never_overlaps(home):
    line = recipes("crontab", "from-cron")[0].split(maxsplit=5)[5]
    script(home.work.parent / "sync.sh", f'#!/bin/sh\necho >>ran; {GATE}; [ "$FLOW_ATTEMPT" = 2 ]')
    first = home.spawn("sh", "-c", line)
    home.wait_file("ran")
    assert "Run limit reached" in home.call("sh", "-c", line).stderr
    home.write("go", "")
    assert (first.wait(), home.read("ran")) == (0, "\n\n")
    assert len(home.json("runs", "--flow", "exec:sync")) == 1


def test_the_deploy_lock_outlives_its_caller(home):
    script(home.work / "deploy", recipes("sh")[0])
    script(home.work / "deploy.sh", f"#!/bin/sh\necho in >>$1; {GATE}; echo out >>$1")
    first = home.spawn("./deploy", "prod")
    home.wait_file("prod")
    first.kill()
    second = home.spawn("./deploy", "prod")
    assert "waiting for a slot" in second.stderr.readline()
    home.spawn("./deploy", "staging")
    home.wait_file("staging")
    assert "1 of 1" in home.ctl("limits", "exec:deploy-prod").stdout
    home.write("go", "")
    assert (second.wait(), home.read("prod").split()) == (0, ["in", "out", "in", "out"])


def test_ten_pushes_in_a_burst_leave_the_tenth_deployed_after_two_runs(home):
    script(home.work / "deploy.sh", f"#!/bin/sh\n{GATE}; echo $1 >>deployed")
    flow = home.write("deploy.yaml", recipe("yaml", "on_limit: latest"))
    (hook,) = home.json("apply", flow)["triggers"]
    for number in range(1, 11):
        push = json.dumps({"ref": "refs/heads/main", "after": f"commit{number}"})
        status, receipt, _ = post_hook(home, hook, f"delivery{number}", push)
        assert status == 202
    home.write("go", "")
    home.ctl("wait", *receipt["queued_ids"])
    assert (home.read("deployed").split(), len(home.json("runs"))) == (["commit1", "commit10"], 2)
    outcomes = [delivery["outcome"] for delivery in home.json("deliveries")]
    assert outcomes == ["started", *["superseded"] * 8, "started"]


def test_the_database_never_has_more_than_two_users(home):
    for name in ("import.sh", "report.sh"):
        script(home.work / name, f"#!/bin/sh\necho 1 >>users; {GATE}; echo -1 >>users")
    home.write("import.yaml", recipe("yaml", "pool: db"))
    both = home.spawn("sh", "-c", recipe("sh", "pool set"))
    until(lambda: [pool["waiting"] for pool in home.json("pool", "list")] == [2], "two waiters")
    until(lambda: home.read("users").split() == ["1", "1"], "two users")
    home.write("go", "")
    assert both.wait() == 0
    changes = [int(change) for change in home.read("users").split()]
    assert (len(changes), max(sum(changes[:end]) for end in range(9))) == (8, 2)


def test_the_ci_job_folds_and_reports(home):
    home.write("ci.yaml", "steps: [{name: unit, run: echo ok}]")
    assert "::group::unit" in home.sh(job_step("test")["run"], env=ACTIONS).stderr
    assert 'name="unit"' in home.read("report.xml")


def test_a_repeated_deploy_job_joins_the_run_on_the_server(home):
    address = f"127.0.0.1:{free_port()}"
    home.serve("--listen", address)
    deploy = 'echo "$INPUT_SHA ${GITHUB_SHA-unseen}" | tee -a deployed'
    home.write("deploy.json", {"inputs": {"sha": {"type": "string"}}, "steps": [{"run": deploy}]})
    home.ctl("apply", "deploy.json")
    env = {"FLOW_SERVER": f"http://{address}", "FLOW_TOKEN": home.json("token", "create")["token"]}
    step = job_step("deploy")
    assert step["env"].keys() == env.keys()
    for _ in range(2):
        assert home.sh(step["run"], env={**ACTIONS, **env}).stdout == "abc123 unseen\n"
    assert home.read("deployed") == "abc123 unseen\n"


def test_two_hosted_jobs_take_turns_with_their_own_files_and_variables(home):
    server = Server(home)
    env = {"FLOW_SERVER": server.url, "FLOW_TOKEN": server.token("run")}
    step = job_step("ship")
    assert step["env"].keys() == env.keys()
    script(home.work / "deploy.sh", f"#!/bin/sh\necho $JOB >>ran; {GATE}; echo $JOB >>ran")
    first = home.spawn("sh", "-c", step["run"], env={**ACTIONS, **env, "JOB": "a"})
    home.wait_file("ran")
    second = home.spawn("sh", "-c", step["run"], env={**ACTIONS, **env, "JOB": "b"})
    assert "waiting for a slot" in second.stderr.readline()
    home.write("go", "")
    assert (first.wait(), second.wait(), home.read("ran").split()) == (0, 0, list("aabb"))
