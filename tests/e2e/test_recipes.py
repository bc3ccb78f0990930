"""Runs the recipes of docs/recipes.md as they are written."""

import re

import yaml
from support.home import ROOT
from support.server import free_port

GATE = "until [ -e go ]; do sleep 0.02; done"
ACTIONS = {"GITHUB_ACTIONS": "true", "GITHUB_SHA": "abc123", "GITHUB_RUN_ID": "42"}


def recipes(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.S)


def job_step(job):
    workflows = [yaml.safe_load(text).get("jobs", {}) for text in recipes("yaml")]
    (found,) = [jobs[job] for jobs in workflows if job in jobs]
    return found["steps"][-1]


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)


def test_the_cron_job_retries_and_never_overlaps(home):
    line = recipes("crontab")[0].split(maxsplit=5)[5]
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
