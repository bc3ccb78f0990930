from samples import ASK, FAIL, PASS, apply, finished, in_both_browsers

INPUTS = {
    "version": {"type": "string", "required": True},
    "target": {"type": "string", "enum": ["staging", "prod"], "default": "staging"},
    "count": {"type": "integer", "default": 2},
    "dry": {"type": "boolean"},
    "regions": {"type": "array"},
}
LOSE_REPLIES = """
const send = window.fetch;
window.fetch = async (request) => {
  const reply = await send(request);
  if (request.method !== "GET" && window.losing !== false) throw new TypeError("lost");
  return reply;
};
"""


@in_both_browsers
def test_the_form_from_inputs_marks_bad_values_and_then_starts_a_run(home, tab):
    tab.click("Flows")
    tab.see("No flows yet")
    apply(home, "ship", PASS, inputs=INPUTS)
    tab.click("ship")
    tab.fill("count", "many")
    tab.fill("regions", "[eu")
    tab.click("Start run")
    problems = tab.wait(tab.problems, "marked fields")
    assert problems.keys() == {"version", "count", "regions"}
    assert problems["version"] == "Is required"
    assert problems["count"] == 'Must be an integer, not "many"'
    assert home.json("runs") == []

    tab.fill("version", "1.10")
    tab.fill("count", "")
    tab.fill("regions", '["eu"]')
    tab.choose("[name=target]", "prod")
    tab.choose("[name=dry]", "false")
    # An update from elsewhere keeps what has been typed.
    tab.see(finished(home, "ship", "-i", "version=0"))
    tab.click("Start run")
    tab.see("Succeeded", "h1")
    given = {"version": "1.10", "target": "prod", "count": 2, "dry": False, "regions": ["eu"]}
    assert home.json("show", "last")["input"] == given


def test_the_form_sends_what_it_shows_and_only_once(home, tab):
    inputs = {
        "suffix": {"type": "string", "enum": ["-rc", ""], "default": "-rc"},
        "target": INPUTS["target"],
        "prefix": {"type": "string", "default": "v"},
        "notes": {"type": "string"},
    }
    apply(home, "ship", PASS, inputs=inputs)
    tab.open("/flows/ship")
    tab.choose("[name=suffix]", "(empty)")
    tab.fill("prefix", "")
    tab.see("", "[name=notes]").click()
    tab.driver.execute_cdp_cmd("Input.insertText", {"text": "one\ntwo"})
    inputs["target"] = {**INPUTS["target"], "enum": ["prod", "staging"], "default": "prod"}
    apply(home, "ship", PASS, inputs=inputs)
    tab.see("Version 2 has replaced version 1")

    tab.script(LOSE_REPLIES)
    tab.click("Start run")
    tab.see("this may have been done", "[role=alert]")
    tab.script("window.losing = false")
    tab.click("Start run")
    tab.see("Succeeded", "h1")
    (run,) = home.json("runs")
    given = {"suffix": "", "target": "staging", "prefix": "", "notes": "one\ntwo"}
    assert home.json("show", run["id"])["input"] == given


def test_the_list_is_searched_sorted_and_shows_what_fails_or_is_blocked(home, tab):
    apply(home, "backup", PASS, project="ops", run_limits={"max_runs_per_window": 1})
    apply(home, "lint", PASS, description="Checks the style")
    apply(home, "test", FAIL)
    runs = [finished(home, name) for name in ("backup", "test", "test")]
    tab.open("/flows")
    assert "ops" in tab.see("A run fits in", "tr").text
    assert len(tab.texts(".strip .bad")) == 2
    tab.choose("[aria-label='Sort flows']", "Most failures first")
    tab.see_all(".flows .name", ["test", "backup", "lint"])
    tab.fill("search", "STYLE")
    tab.see_all(".flows .name", ["lint"])
    tab.driver.refresh()
    tab.see_all(".flows .name", ["lint"])
    tab.fill("search", "")
    tab.click("Failing")
    tab.see_all(".flows .name", ["test"])
    tab.click("", ".strip a:last-child")
    tab.see(runs[-1], ".subtitle")


def test_gauges_link_the_holders(home, tab):
    limits = {"max_concurrent_runs": 2, "max_runs_per_window": 5, "key": "${{ input.target }}"}
    apply(home, "ship", ASK, run_limits=limits, inputs={"target": INPUTS["target"]})
    tab.open("/flows/ship")
    tab.see("0 of 2 in use")
    holders = [home.detach("ship"), home.detach("ship")]
    tab.see("At its limit")
    tab.see("2 of 5 started")
    assert sorted(tab.texts(".holders a")) == sorted(holders)

    home.detach("ship", "-i", "target=prod")
    tab.see("1 of 2 in use")
    assert sorted(tab.texts("h2 .chip")) == ["prod", "staging"]
    tab.click(holders[0], ".holders a")
    tab.see("Ship it?")


def test_a_refusal_counts_down_where_other_failures_show(home, tab):
    apply(home, "secretive", PASS, secrets=["KEY"])
    tab.open("/flows/secretive")
    tab.click("Start run")
    tab.see("KEY", "form [role=alert]")

    apply(home, "ship", PASS, run_limits={"cooldown_seconds": 50})
    tab.open("/flows/ship")
    run = finished(home, "ship")
    tab.see(run)
    tab.click("Start run")
    tab.see("Run limit reached: This flow requires 50 seconds between runs", "form [role=alert]")
    first = tab.see("Try again in", ".countdown").text
    tab.wait(lambda: tab.texts(".countdown") != [first], "the countdown to move")
    assert [shown["id"] for shown in home.json("runs")] == [run]


def test_a_refusal_and_the_gauges_follow_time_and_the_holders(home, tab):
    limits = {"max_concurrent_runs": 1, "cooldown_seconds": 2, "window_seconds": 3}
    apply(home, "ship", ASK, run_limits=limits)
    tab.open("/flows/ship")
    tab.see("Never started")
    holder = home.detach("ship")
    tab.see("Last start")
    tab.click("Start run")
    tab.see(holder, "[role=alert]")
    tab.see("Ready", ".gauge")
    tab.see("0 started", ".gauge")
    assert "try again" not in tab.see(holder, "[role=alert]").text.lower()
    home.ctl("approve", holder)
    tab.see("A run fits now: try again", "form [role=status]")


def test_run_limits_are_checked_saved_and_compared(home, tab):
    apply(home, "ship", PASS, run_limits={"max_concurrent_runs": 1})
    tab.open("/flows/ship/settings")
    tab.fill("max_concurrent_runs", "99999999999")
    tab.fill("max_runs_per_window", "7")
    tab.fill("window_seconds", "wide")
    tab.fill("cooldown_seconds", "9999d")
    tab.click("Save as a new version")
    problems = tab.wait(tab.problems, "marked fields")
    assert problems.keys() == {"max_concurrent_runs", "window_seconds", "cooldown_seconds"}
    assert problems["max_concurrent_runs"].startswith("Max concurrent runs must be a whole number")
    assert tab.driver.switch_to.active_element.get_attribute("name") == "max_concurrent_runs"
    assert len(home.json("versions", "ship")) == 1

    tab.fill("max_concurrent_runs", "3")
    tab.fill("window_seconds", "0")
    tab.fill("cooldown_seconds", "0.5")
    tab.click("Save as a new version")
    tab.see("Window is needed to count Max runs per window", "form")

    tab.fill("window_seconds", "1h30m")
    tab.click("Save as a new version")
    tab.see("Saved as version 2")
    assert tab.problems() == {}
    assert home.json("limits", "ship")["run_limits"] == {
        "max_concurrent_runs": 3,
        "max_runs_per_window": 7,
        "window_seconds": 5400,
        "cooldown_seconds": 0.5,
        "key": None,
        "on_limit": "refuse",
    }

    tab.click("version 2")
    tab.see("max_concurrent_runs: 3", "ins")
    tab.see("max_concurrent_runs: 1", "del")
    assert not any("work" in line for line in tab.texts("ins, del"))
    tab.choose("[aria-label='Compare from']", "Version 2")
    tab.see("Definition", "h2")
    assert tab.texts("ins, del") == []


def test_a_shared_flow_asks_first_and_the_difference_is_from_what_was_current(home, tab):
    # Version 1 becomes current again, so the version before the next is not the current one.
    for text in ("first", "second", "first"):
        keys = {"description": text, "run_limits": {"max_concurrent_runs": 1}}
        apply(home, "ship", PASS, org="shared", **keys)
    tab.open("/flows/shared%2Fship/settings")
    tab.fill("max_concurrent_runs", "")
    tab.click("Save as a new version")
    tab.see("for every organization?", ".confirmation")
    assert home.json("limits", "shared/ship")["pinned"] == {}
    tab.click("Yes, for all of them")
    tab.see("Pinned: max concurrent runs off")
    for link in ("version 3", "Versions"):
        tab.click(link, "a")
        tab.see("max_concurrent_runs: 1", "del")
        assert not any("description" in line for line in tab.texts("ins, del"))


def test_only_changed_limits_are_pinned_and_a_reset_lifts_them(home, tab):
    stated = {"max_concurrent_runs": 1, "max_runs_per_window": 9}
    apply(home, "ship", PASS, run_limits=stated)
    tab.open("/flows/ship/settings")
    tab.click("Save as a new version")
    tab.see("nothing was saved or pinned")
    assert tab.texts("form button") == ["Save as a new version"]

    tab.fill("max_concurrent_runs", "3")
    # A field that was left alone is not sent, though its limit changes meanwhile.
    apply(home, "ship", PASS, run_limits={**stated, "max_runs_per_window": 8})
    tab.see("of 8 started")
    tab.click("Save as a new version")
    tab.see("Pinned: max concurrent runs 3.")
    assert home.json("limits", "ship")["pinned"] == {"max_concurrent_runs": 3, "key": None}
    assert [text for text in tab.texts("label") if "pinned" in text] == [
        "Max concurrent runs pinned"
    ]
    tab.click("Flows")
    tab.see("pinned", "[data-label='Run limits']")
    tab.click("ship")
    tab.click("limits pinned")

    tab.click("Reset to the file's limits")
    tab.see("The limits are reset, and version 2 is current")
    tab.see_all("form button", ["Save as a new version"])
    assert tab.see("", "[name=max_concurrent_runs]").get_attribute("value") == "1"
    assert home.json("limits", "ship")["pinned"] == {}


def test_children_fill_no_slots_in_the_list(home, tab):
    apply(home, "child", ASK, run_limits={"max_concurrent_runs": 1})
    apply(home, "parent", {"for_each": [1, 2], "max_parallel": 2, "flow": "child"})
    home.detach("parent")
    home.detach("child")
    tab.see("3", ".sections .count")
    tab.open("/flows")
    tab.see_all(".used", ["1 of 1", "1"])


def test_trends_plot_the_failures_and_name_the_slow_and_the_flaky(home, tab):
    flaky = {"name": "fetch", "run": "[ $FLOW_ATTEMPT = 2 ]", "retry": {"backoff_seconds": [0]}}
    apply(home, "job", flaky, {**FAIL, "name": "check", "run": "[ -e good ]"}, PASS)
    tab.open("/flows/job")
    tab.see("No run has succeeded or failed")
    finished(home, "job")
    home.write("good", "")
    finished(home, "job")
    tab.see("1 of 2 runs failed")
    assert len(tab.texts(".bars .bad")) == 1 and len(tab.texts(".bars .busy:not(.faint)")) == 1
    assert sorted(tab.texts(".ranking:nth-child(3) li > :first-child")) == [
        "check",
        "fetch",
        "work",
    ]
    flakiest = ["fetch2 passed on a retry of 2", "check1 failed of 2"]
    assert tab.texts(".ranking:last-child li") == flakiest
