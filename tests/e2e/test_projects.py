"""A name never runs, schedules or counts another project's flow."""

import pytest

from support.home import until

HOLD = "until [ -e $HOME/go ]; do sleep 0.02; done"


def repository(home, folder, origin=None):
    """Only git's files, as flowctl reads nothing else."""
    home.write(f"{folder}/.git/HEAD", "ref: refs/heads/main\n")
    remote = f'[remote "origin"]\r\n\turl = {origin}\r\n' if origin else ""
    home.write(f"{folder}/.git/config", "[core]\n\tbare = false\n" + remote)


def cleaner(home, folder, **more):
    home.write(f"{folder}/clean.yaml", {"steps": [{"run": f"echo {folder}"}], **more})
    return home.work / folder


@pytest.fixture(params=["in git", "outside git"])
def two(request, home):
    if request.param == "in git":
        repository(home, "a", "git@example.com:acme/a.git")
        repository(home, "b")
    return cleaner(home, "a"), cleaner(home, "b")


def test_a_name_means_the_callers_own_file(home, two):
    a, b = two
    home.ctl("run", "clean.yaml", cwd=a)
    assert home.ctl("run", "clean", cwd=b).stdout == "b\n"
    home.write("a/clean.yaml", {"steps": [{"run": "echo edited"}]})
    assert home.ctl("run", "clean", cwd=a).stdout == "edited\n"


def test_a_file_that_was_only_run_elsewhere_is_refused(home, two):
    a, b = two
    (b / "clean.yaml").unlink()
    home.ctl("run", "clean.yaml", cwd=a)
    for command in (["run", "clean"], ["run", "clean@1"], ["trigger", "add", "clean", "--event=e"]):
        assert str(a / "clean.yaml") in home.ctl(*command, cwd=b, code=2).stderr
    assert len(home.json("runs")) == 1


def test_a_name_that_is_applied_elsewhere_and_a_file_here_is_refused(home, two):
    a, b = two
    home.ctl("apply", "clean.yaml", cwd=a)
    refusal = home.ctl("run", "clean", cwd=b, code=2).stderr
    assert str(a / "clean.yaml") in refusal and str(b / "clean.yaml") in refusal
    assert home.ctl("run", "clean").stdout == home.ctl("run", "clean", cwd=a).stdout == "a\n"
    project = home.json("flows")[0]["project"] or ""
    assert home.ctl("run", "clean", "--project", project, cwd=b).stdout == "a\n"


def test_a_name_finds_its_file_elsewhere_in_the_checkout(home):
    for clone in ("one", "two"):
        repository(home, clone, "https://example.com/acme/a")
        home.write(f"{clone}/ci/x.yaml", {"name": "build", "steps": [{"run": f"echo {clone}"}]})
    home.ctl("run", "ci/x.yaml", cwd=home.work / "one")
    assert home.ctl("run", "build", cwd=home.work / "two").stdout == "two\n"


def test_only_apply_changes_what_a_trigger_runs(home, two):
    a, b = two
    home.ctl("run", "clean.yaml", cwd=a)
    home.ctl("trigger", "add", "clean", "--event", "tidy", cwd=a)
    home.ctl("run", "clean.yaml", cwd=b)
    home.write("a/clean.yaml", {"steps": [{"run": "echo edited"}]})
    home.ctl("run", "clean.yaml", cwd=a)

    def triggered():
        (run,) = home.json("event", "tidy")["run_ids"]
        return home.ctl("wait", run) and home.ctl("logs", run).stdout

    assert triggered() == "a\n"
    home.ctl("apply", "clean.yaml", cwd=a)
    assert triggered() == "edited\n"


def test_a_child_is_never_another_folders_file(home, two):
    a, b = two
    home.ctl("run", "clean.yaml", cwd=a)
    home.write("b/parent.yaml", {"steps": [{"flow": "clean"}]})
    (b / "clean.yaml").unlink()
    failed = home.ctl("run", "parent.yaml", cwd=b, code=1)
    assert failed.stdout == "" and str(a / "clean.yaml") in failed.stderr


def test_a_key_never_gives_another_folders_result(home, two):
    a, b = two
    for command in (["run", "clean.yaml"], ["exec", "--", "pwd"]):
        keyed = [command[0], "--idempotency-key", "k", *command[1:]]
        first = home.ctl(*keyed, cwd=a).stdout
        other = home.ctl(*keyed, cwd=b, code=None)
        assert other.stdout != first
        assert other.returncode == 0 or f"ran in {a}" in other.stderr
        assert home.ctl(*keyed, cwd=a).stdout == first


def limited(home, folder, **more):
    flow = {"run_limits": {"max_concurrent_runs": 1}, "steps": [{"run": HOLD}], **more}
    return home.write(f"{folder}/deploy.yaml", flow)


def test_clones_and_worktrees_of_one_origin_share_a_limit(home):
    repository(home, "ssh", "git@Example.com:acme/shop.git")
    repository(home, "https", "https://user:token@example.com:8443/acme/shop/")
    repository(home, "local", str(home.work / "ssh"))
    home.write("ssh/.git/worktrees/tree/HEAD", "ref: refs/heads/other\n")
    home.write("ssh/.git/worktrees/tree/commondir", "../..\n")
    home.write("tree/.git", "gitdir: ../ssh/.git/worktrees/tree\n")
    repository(home, "other", "git@example.com:acme/other.git")
    home.detach(limited(home, "ssh"))
    for folder in ("https", "local", "tree"):
        home.ctl("run", limited(home, folder), code=75)
    other = home.detach(limited(home, "other"))
    projects = ["example.com/acme/other", "example.com/acme/shop"]
    assert [flow["project"] for flow in home.json("flows")] == projects
    assert all(
        project in home.ctl(word).stdout for word in ("runs", "flows") for project in projects
    )
    assert str(home.work / "other") in home.ctl("show", other).stdout
    assert [
        run["id"] for run in home.json("runs", "--flow", "deploy", cwd=home.work / "other")
    ] == [other]
    assert "--project 'example.com/acme/shop'" in home.ctl("limits", "deploy", code=2).stderr


def test_the_key_project_joins_and_parts_flows(home):
    repository(home, "a", "git@example.com:acme/a.git")
    home.detach(limited(home, "a", project="shop"))
    home.ctl("run", limited(home, "b", project="shop"), code=75)
    home.detach(limited(home, "a/sub", project="blog"))


@pytest.mark.parametrize("first, second", [("git", "plain"), ("plain", "git"), ("plain", "bare")])
def test_an_unknown_project_shares_the_budget_and_its_line(home, first, second):
    repository(home, "git", "git@example.com:acme/a.git")
    home.detach(limited(home, first))
    refusal = home.ctl("run", limited(home, second), code=75).stderr
    assert str(home.work / first / "deploy.yaml") in refusal
    waiter = home.start("run", f"{second}/deploy.yaml", "--wait-for-slot")
    assert "limit" in waiter.stderr.readline()
    (home.work.parent / "go").touch()
    assert waiter.wait() == 0


def test_a_flow_keeps_its_history_when_its_folder_gains_an_origin(home):
    a = cleaner(home, "a")
    home.ctl("apply", "clean.yaml", cwd=a)
    home.ctl("limits", "clean", "--max-runs", "1")
    home.ctl("run", "clean", cwd=a)
    repository(home, "a", "git@example.com:acme/a.git")
    home.ctl("run", "clean.yaml", cwd=a, code=75)


def test_apply_keeps_the_link_that_it_was_reached_by(home):
    for release in ("r1", "r2"):
        home.write(f"{release}/job.yaml", {"steps": [{"run": "cat version"}]})
        home.write(f"{release}/version", release)
    home.sh("ln -s r1 current; cd current; flowctl apply job.yaml; cd ..; ln -sfn r2 current")
    assert home.ctl("run", "job").stdout == "r2"
    home.sh("cd current; flowctl apply job.yaml")


def test_last_is_changed_only_from_the_checkout_that_started_it(home):
    repository(home, "a")
    home.write("a/gate.yaml", {"steps": [{"approval": {}}]})
    home.write("a/sub/file", "")
    run = home.detach("gate.yaml", cwd=home.work / "a")
    for command in (["approve"], ["reject"], ["cancel"], ["retry"], ["signal", "s", "--run"]):
        assert run in home.ctl(*command, "last", code=2).stderr
    assert home.http("POST", "/v1/runs/last/approve")[0] == 409
    assert home.json("show", "last")["status"] == "WAITING_APPROVAL"
    home.ctl("approve", "last", cwd=home.work / "a/sub")


def test_a_triggered_run_is_not_the_last_one_to_change(home):
    gate = [{"approval": {}}]
    home.ctl("apply", home.write("on.yaml", {"triggers": [{"event": "e"}], "steps": gate}))
    (run,) = home.json("event", "e")["run_ids"]
    assert run in home.ctl("approve", "last", code=2).stderr

    alert = {"triggers": [{"event": "flow.run.failed"}], "steps": gate}
    home.ctl("apply", home.write("alert.yaml", alert))
    failing = home.write("f.yaml", {"steps": [{"run": "exit 1"}]})
    failed = home.json("run", failing, "--no-retry", code=1)["id"]
    until(lambda: home.json("runs", "--flow", "alert"))
    assert home.json("show", "last")["id"] == failed


def test_no_command_takes_a_name_for_another_folders_applied_flow(home, two):
    a, b = two
    home.ctl("apply", "clean.yaml", cwd=a)
    home.write("b/parent.yaml", {"steps": [{"flow": "clean"}]})
    for command in (
        "run parent.yaml",
        "apply parent.yaml",
        "run clean@1",
        "trigger add clean --event e",
        "limits clean --max-concurrent 1",
        "delete clean",
    ):
        refusal = home.ctl(*command.split(), cwd=b, code=2).stderr
        assert f"{a}/clean.yaml" in refusal and f"{b}/clean.yaml" in refusal
    assert [flow["name"] for flow in home.json("flows")] == ["clean"]


def test_two_folders_of_one_repository_are_not_mixed_up(home):
    repository(home, ".")
    a, b = cleaner(home, "a"), cleaner(home, "b")
    for folder in (b, a):
        home.ctl("run", "clean.yaml", cwd=folder)
    home.ctl("trigger", "add", "clean", "--event", "e", cwd=b, code=2)
    assert f"{b}/clean.yaml" in home.ctl("run", "clean", code=2).stderr


def test_a_trigger_runs_a_named_child_only_once_that_is_applied(home):
    def fire():
        return home.json("event", "e")["run_ids"][0]

    home.ctl("run", home.write("kid.yaml", {"steps": [{"run": "echo first"}]}))
    parent = {"triggers": [{"event": "e"}], "steps": [{"flow": "kid"}]}
    home.ctl("apply", home.write("parent.yaml", parent))
    assert "flowctl apply" in home.json("wait", fire(), code=1)["error"]["message"]
    home.ctl("apply", "kid.yaml")
    home.ctl("run", home.write("kid.yaml", {"steps": [{"run": "echo edited"}]}))
    run = home.json("wait", fire())
    assert home.ctl("logs", run["steps"][0]["child_run_id"]).stdout == "first\n"


def test_a_watcher_of_a_flow_hears_its_own_projects(home):
    a, b = cleaner(home, "a", project="a"), cleaner(home, "b", project="b")
    trigger = {"event": "flow.run.succeeded", "match": {"flow": "clean"}}
    watcher = {"project": "a", "triggers": [trigger], "steps": [{"run": "true"}]}
    home.ctl("apply", home.write("a/watch.yaml", watcher))
    for folder in (a, b):
        home.ctl("run", "clean.yaml", cwd=folder)
    (watched,) = home.json("runs", "--flow", "watch")
    assert home.json("show", watched["id"])["input"]["project"] == "a"
