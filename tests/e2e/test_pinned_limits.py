"""A limit that an operator sets binds every run of its flow."""

import pytest

STEPS = [{"name": "work", "run": 'test -z "${FAIL-}"; until [ -e go ]; do sleep 0.02; done'}]


@pytest.fixture
def failed(home):
    """A failed run of `dep`, whose one pinned slot another run holds."""
    home.ctl("apply", home.write("dep.yaml", {"steps": STEPS}))
    run = home.json("run", "dep", "--no-retry", env={"FAIL": "1"}, code=1)["id"]
    assert home.json("limits", "dep", "--max-concurrent", "1")["version"] == 2
    home.detach("dep")
    return run


def test_no_file_version_or_retry_gets_past_a_pin(home, failed):
    home.write("copy.yaml", {"steps": STEPS})
    keyed = {"max_concurrent_runs": 9, "key": "own"}
    home.write("sub/dep.yaml", {"run_limits": keyed, "steps": STEPS})
    for target in ("dep", "dep.yaml", "dep@1", "sub/dep.yaml"):
        home.ctl("run", target, code=75)
    home.ctl("retry", failed, code=75)
    home.ctl("retry", failed, "--file", "copy.yaml", code=75)
    assert home.http("POST", "/v1/runs", {"flow": "dep", "version": 1})[0] == 429


def test_a_pin_outlasts_apply_and_delete_and_is_said(home, failed):
    applied = home.ctl("apply", "dep.yaml").stdout
    assert "dep@2 is unchanged" in applied
    for said in (applied, home.ctl("limits", "dep").stdout, home.ctl("export", "dep").stderr):
        assert "max_concurrent_runs: 1" in said and "limits dep --reset" in said
    home.ctl("delete", "dep")
    home.ctl("apply", home.write("dep.yaml", {"description": "new", "steps": STEPS}))
    home.ctl("run", "dep", code=75)


def test_reset_gives_the_definition_its_own_limits_back(home, failed):
    state = home.json("limits", "dep", "--reset")
    assert (state["version"], state["pinned"], state["allowed"]) == (1, {}, True)
    home.detach("dep.yaml")


def test_limits_in_a_definition_bind_only_that_version(home):
    home.detach(home.write("f.yaml", {"run_limits": {"max_concurrent_runs": 1}, "steps": STEPS}))
    home.detach(home.write("f.yaml", {"steps": STEPS}))


def test_exec_takes_the_limits_last_stated_for_its_name(home):
    lock = ["exec", "--name", "lock"]
    home.ctl(*lock, "--max-concurrent", "1", "-d", "--", "sh", "-c", STEPS[0]["run"])
    home.ctl(*lock, "--", "true", code=75)
    home.ctl(*lock, "--timeout", "1h", "--cooldown", "0", "--", "true", code=75)
    home.ctl(*lock, "--max-concurrent", "0", "--", "true")
    home.ctl(*lock, "--", "true")


def test_renaming_the_flow_in_its_file_gets_past_no_pin(home, failed):
    home.write("dep.yaml", {"name": "renamed", "steps": STEPS})
    assert "pinned limits" in home.ctl("run", "dep.yaml", code=2).stderr
    home.ctl("apply", "dep.yaml")
    home.ctl("run", "dep.yaml", code=75)


def test_a_retried_exec_has_the_limits_last_stated_for_its_name(home):
    home.ctl("exec", "--name", "lock", "false", code=1)
    first = home.json("show", "last")["id"]
    home.ctl("exec", "--name", "lock", "--max-concurrent", "1", "--detach", "sleep", "600")
    home.ctl("retry", first, code=75)


def test_a_pin_of_its_own_lifts_none_that_a_flow_shares(home, failed):
    home.ctl("apply", home.write("other/dep.yaml", {"project": "p", "steps": STEPS}))
    home.ctl("limits", "dep", "--project", "p", "--cooldown", "1ms")
    assert "concurrent" in home.ctl("run", "other/dep.yaml", code=75).stderr
