"""Runs the flows in examples/, and a release flow with real tools behind it."""

import socket

import pytest

from support.home import ROOT, step

EXAMPLES = ROOT / "examples"
TOKEN = {"DEPLOY_TOKEN": "example-token"}

RELEASE = """\
    name: release
    description: Build, approve, ship
    inputs:
      version: {type: string, required: true}
      target: {type: string, enum: [staging, prod], default: staging}
    run_limits: {max_concurrent_runs: 2, max_runs_per_window: 20, window_seconds: 3600,
                 cooldown_seconds: 30}
    step_timeout_seconds: 900
    retry: {attempts: 3, backoff_seconds: [30, 300]}
    secrets: [DEPLOY_TOKEN]
    env: {VERSION: "${{ input.version }}"}
    steps:
      - name: build
        run: |
          make dist
          echo "sha=$(git rev-parse HEAD)" >> "$FLOW_OUTPUT"
      - name: checks
        parallel:
          - {name: lint, run: make lint}
          - {name: unit, run: [make, test]}
          - {name: e2e, needs: [unit], run: make e2e, timeout_seconds: 30m}
      - name: sign_off
        if: '[ "$INPUT_TARGET" = prod ]'
        approval: {message: "Ship ${{ input.version }}?"}
      - name: deploy
        for_each: [eu, us]
        flow: ./deploy-region.yaml
        input: {region: "${{ item }}", sha: "${{ steps.build.output.sha }}"}
      - name: canary
        pause: {signal: canary.done, timeout_seconds: 1h}
    finally:
      - {name: notify, run: './notify.sh "$FLOW_STATUS"'}
    output: {sha: "${{ steps.build.output.sha }}"}
    """


def ship_to_production(home, flow):
    """Takes a release through its approval and its pause, and returns the ended run."""
    run = home.detach(flow, "-i", "version=1.10", "-i", "target=prod", env=TOKEN)
    waiting = home.wait_status(run, "WAITING_APPROVAL")
    assert step(waiting, "sign_off")["waiting"]["message"] == "Ship 1.10?"
    home.ctl("run", flow, "-i", "version=1.11", "-i", "target=prod", env=TOKEN, code=75)
    home.ctl("approve", "last")
    home.wait_status(run, "PAUSED")
    home.ctl("signal", "canary.done", "--run", "last", "--payload", '{"healthy": true}')
    return home.json("wait", run)


def test_every_example_is_valid(home):
    checked = home.json("validate", *EXAMPLES.glob("*.yaml"))
    assert "build-and-test" in [flow.get("name") for flow in checked]


def test_hello(home):
    assert home.ctl("run", EXAMPLES / "hello.yaml", "-i", "who=Ada").stdout == "Hello, Ada\n"


def test_release(home):
    run = ship_to_production(home, EXAMPLES / "release.yaml")
    regions = [{"url": "https://eu.example.com"}, {"url": "https://us.example.com"}]
    assert run["output"]["regions"] == regions
    assert run["output"]["canary"] == {"healthy": True}
    log = home.ctl("logs", run["id"]).stdout
    assert f"Deploying {run['output']['sha']} to eu with ***" in log
    assert "Release 1.10 ended as SUCCEEDED" in log


def test_a_release_with_make_and_git(home):
    home.write("Makefile", "dist lint test e2e:\n\t@echo $@ $(VERSION) >> made\n")
    home.write("notify.sh", '#!/bin/sh\necho "$1" > notified\n')
    home.write("deploy-region.yaml", (EXAMPLES / "deploy-region.yaml").read_text())
    home.sh("chmod +x notify.sh; git init -q; git add .")
    home.sh("git -c user.name=t -c user.email=t@example.com commit -qm start")
    run = ship_to_production(home, home.write("release.yaml", RELEASE))
    assert run["output"] == {"sha": home.sh("git rev-parse HEAD").stdout.strip()}
    made = home.read("made").splitlines()
    made.remove("lint 1.10")
    assert made == ["dist 1.10", "test 1.10", "e2e 1.10"]
    assert home.read("notified") == "SUCCEEDED\n"


def test_ci_matrix_leaves_no_server(home):
    run = home.json("run", EXAMPLES / "ci-matrix.yaml")
    assert "fr.txt says bonjour" in home.ctl("logs", run["id"]).stdout
    assert step(run, "server_log")["status"] == "SKIPPED"
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(run["output"]["port"])))


def test_fan_out(home):
    run = home.json("run", EXAMPLES / "fan-out.yaml", "-i", "shards=10")
    assert run["output"] == {"primes": 1229}


def test_job_loop_goes_round_until_the_score_is_good(home):
    run = home.json("run", EXAMPLES / "job-loop.yaml")
    assert run["output"] == {"score": 90}
    assert [entry["name"] for entry in run["steps"]].count("launch") == 3


def test_job_loop_gives_up(home):
    run = home.json("run", EXAMPLES / "job-loop.yaml", "-i", "rounds=2", code=1)
    assert "no job reached 80 in 2 rounds" in run["error"]["message"]
