"""`flowctl run --dry-run`."""

FLOW = """\
    inputs: {regions: {type: array, default: [eu, us]}, password: {secret: true}}
    secrets: [TOKEN]
    run_limits: {max_concurrent_runs: 1, max_runs_per_window: 2}
    step_timeout_seconds: 1m
    steps:
      - {name: hold, approval: {message: "To ${{ input.regions[0] }}?", timeout_seconds: 1d}}
      - name: build
        if: touch ran
        cwd: out/${{ input.regions[1] }}
        env: {WHO: "${{ env.USER }}"}
        retry: {attempts: 4, backoff_seconds: [1, 1h]}
        run: [touch, ran, "${{ env.WHO }}", "${{ env.TOKEN }}", "${{ input.password }}"]
      - name: ship
        for_each: ${{ input.regions }}
        flow: sub/child.yaml
        input: {region: "${{ item }}", sha: "${{ steps.build.output.sha }}"}
    finally: [{name: tidy, run: touch ran, timeout_seconds: 0}]
    """
CHILD = """\
    inputs: {region: {}, sha: {}, zone: {default: a}}
    steps: [{name: push, run: [push, "${{ input.region }}-${{ input.zone }}", "${{ input.sha }}"]}]
    """


def test_it_shows_the_steps_and_the_limits_and_leaves_nothing(home):
    home.write("f.yaml", FLOW)
    home.write("sub/child.yaml", CHILD)
    home.ctl("secret", "set", "TOKEN", input="stored-token")
    dry = ("run", "f.yaml", "--dry-run", "-i", "password=hunter2")
    plan = home.json(*dry)
    names = "hold build ship ship[0] push ship[1] push tidy".split()
    assert [step["name"] for step in plan["steps"]] == names
    hold, build, *_, push, tidy = plan["steps"]
    assert (hold["detail"], hold["timeout"]) == ("To eu?", "1d")
    assert build["arguments"] == ["touch", "ran", "tester", "***", "***"]
    assert (build["folder"], build["timeout"]) == (f"{home.work}/out/us", "1m")
    assert (build["attempts"], build["backoff"]) == (4, ["1s", "10m"])
    assert push["arguments"] == ["push", "us-a", "${{ steps.build.output.sha }}"]
    assert (push["folder"], push["timeout"]) == (f"{home.work}/sub", "15m")
    assert tidy["in_finally"] and "timeout" not in tidy

    text = home.ctl(*dry).stdout
    assert "touch ran tester '***' '***'" in text and "would be allowed to start now" in text
    home.ctl(*dry, "-i", "regions=3", code=2)
    assert home.json("runs") == home.json("flows") == [] and not (home.work / "ran").exists()

    run = home.detach("f.yaml", "--idempotency-key", "k")
    refused = home.json(*dry, code=75)
    assert refused["admission"] == "refused" and len(refused["steps"]) == len(names)
    assert home.json(*dry, "--wait-for-slot")["admission"] == "waits"
    assert run in home.json("run", "f.yaml", "--dry-run", "--idempotency-key", "k")["reason"]
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")
    home.detach("f.yaml")


def test_a_dry_run_lists_a_flow_that_is_needed_twice_once(home):
    flows = {"a": "echo a", "b": {"needs": ["a"], "run": "echo b"}, "c": {"needs": ["a", "b"]}}
    home.write("flow.yaml", {"flows": flows})
    steps = home.json("run", "c", "--dry-run")["steps"]
    assert [step["script"] for step in steps if step.get("script")] == ["echo a", "echo b"]


def test_items_that_are_no_list_are_foreseen(home):
    home.write("f.yaml", {"steps": [{"for_each": "${{ input.l }}", "run": "true"}]})
    for items, is_told in (5, True), ([5], False):
        plan = home.json("run", "f.yaml", "--dry-run", "--input", f'{{"l": {items}}}')
        assert any("not a list" in notice for notice in plan["notices"]) == is_told
