from samples import ASK, PASS, apply, finished

INPUTS = {
    "version": {"type": "string", "required": True},
    "target": {"type": "string", "enum": ["staging", "prod"], "default": "staging"},
    "count": {"type": "integer", "default": 2},
    "dry": {"type": "boolean"},
    "regions": {"type": "array"},
}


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


def test_the_end_of_a_cooldown_shows_by_itself(home, tab):
    apply(home, "ship", PASS, run_limits={"cooldown_seconds": 2})
    tab.open("/flows/ship")
    tab.see("Never started")
    finished(home, "ship")
    tab.see("Last start")
    tab.see("A run fits now")


def test_run_limits_are_checked_saved_and_compared(home, tab):
    apply(home, "ship", PASS, run_limits={"max_concurrent_runs": 1})
    tab.open("/flows/ship/settings")
    tab.fill("max_concurrent_runs", "-1")
    tab.fill("max_runs_per_window", "7")
    tab.fill("window_seconds", "wide")
    tab.fill("cooldown_seconds", "soon")
    tab.click("Save as a new version")
    problems = tab.wait(tab.problems, "marked fields")
    assert problems.keys() == {"max_concurrent_runs", "window_seconds", "cooldown_seconds"}
    assert tab.driver.switch_to.active_element.get_attribute("name") == "max_concurrent_runs"
    assert len(home.json("versions", "ship")) == 1

    tab.fill("max_concurrent_runs", "3")
    tab.fill("window_seconds", "0")
    tab.fill("cooldown_seconds", "0.5")
    tab.click("Save as a new version")
    tab.see("a window of 0 seconds would count no runs", "form")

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
    }

    tab.click("version 2")
    tab.see("max_concurrent_runs: 3", "ins")
    tab.see("max_concurrent_runs: 1", "del")
    assert not any("work" in line for line in tab.texts("ins, del"))
    tab.choose("[aria-label='Compare from']", "Version 2")
    tab.see("Definition", "h2")
    assert tab.texts("ins, del") == []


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
    tab.see_all("[data-label='In progress']", ["1 of 1", "1"])
