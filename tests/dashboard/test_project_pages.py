"""Flows of one name in several projects, and flows that are not applied."""

import pytest

from samples import ASK, OVERFLOWING, PASS
from support.browser import PHONE

A, B = "example.com/acme/a", "example.com/acme/b"
IDS = "tbody .id"
FILTER = "[aria-label='Filter by flow']"


def write_clean(home, folder, *steps, **keys):
    """A flow named `clean`, whose first step has the folder's name. Returns its path."""
    definition = {"steps": [{**PASS, "name": f"in-{folder}"}, *steps], **keys}
    return home.write(f"{folder}/clean.yaml", definition)


def make_repository(home, folder):
    home.write(f"{folder}/.git/HEAD", "ref: refs/heads/main\n")
    home.write(f"{folder}/.git/config", f'[remote "origin"]\nurl = git@example.com:acme/{folder}\n')


@pytest.fixture
def origins(home):
    """Applies three flows named `clean`, and gives what tells each apart. `c` has no project."""
    keys = {"triggers": [{"name": "tidy", "event": "tidy"}]}
    for folder in "ab":
        make_repository(home, folder)
    for folder in "abc":
        home.ctl("apply", write_clean(home, folder, ASK, **keys))
    return {"a": A, "b": B, "c": str(home.work / "c")}


def start(home, folder):
    return home.detach("clean.yaml", cwd=home.work / folder)


def click_flow(tab, origin, within="tr"):
    tab.script("arguments[0].querySelector(`a[href^='#/flows/']`).click()", tab.see(origin, within))


@pytest.mark.parametrize("folder", "abc")
def test_the_list_leads_to_each_flow_and_its_form_starts_that_one(home, tab, origins, folder):
    others = [start(home, other) for other in origins if other != folder]
    tab.open("/flows")
    tab.wait(lambda: sorted(tab.texts(".origin")) == sorted(origins.values()), "three flows")
    click_flow(tab, origins[folder])
    tab.see(f"{home.work}/{folder}/clean.yaml", ".place")
    tab.see("No runs yet")
    tab.click("Versions")
    tab.see(f"in-{folder}", ".diff")
    tab.click("Overview")
    tab.click("Start run")

    tab.see(f"in-{folder}", ".node")
    project = "" if folder == "c" else f"Project {origins[folder]} · "
    assert tab.texts(".place") == [f"{project}Folder {home.work / folder}"]
    run = tab.path().rpartition("/")[2]
    assert run not in others and home.json("show", run)["folder"] == str(home.work / folder)
    tab.click("version 1")
    tab.see(f"in-{folder}", ".diff")
    tab.click("Overview")
    tab.click("All runs")
    tab.see("Runs", "h1")
    tab.see_all(IDS, [run])


def test_runs_are_told_apart_and_filtered(home, tab, origins):
    runs = {folder: start(home, folder) for folder in origins}
    tab.see_all("tbody .origin", list(origins.values())[::-1])
    for folder, origin in origins.items():
        tab.choose(FILTER, f"clean ({origin})")
        tab.see_all(IDS, [runs[folder]])
    tab.driver.refresh()
    tab.see_all(IDS, [runs["c"]])
    assert tab.texts(f"{FILTER} :checked") == [f"clean ({origins['c']})"]
    tab.choose(FILTER, "All flows")
    tab.see_all(IDS, list(runs.values())[::-1])
    assert tab.path() == "/runs"


def test_an_address_with_a_bare_name_asks_which_project(home, tab, origins):
    runs = {folder: start(home, folder) for folder in origins}
    tab.open("/runs?flow=clean")
    tab.click(B, ".projects a")
    tab.see_all(IDS, [runs["b"]])
    tab.open("/flows/clean/versions")
    tab.click(B, ".projects a")
    tab.see("in-b", ".diff")
    tab.driver.back()
    tab.click(A, ".projects a")
    tab.see("in-a", ".diff")


def test_an_open_page_keeps_its_flow_when_another_gets_the_name(home, tab):
    home.ctl("run", write_clean(home, "a", project="one"))
    tab.open("/flows/clean")
    tab.see("Project one")
    home.ctl("apply", write_clean(home, "b", project="two"))
    tab.see(home.detach("a/clean.yaml"))
    tab.click("Start run")
    tab.see("in-a", ".node")


def test_settings_and_slots_are_those_of_one_flow(home, tab):
    for folder in "ab":
        make_repository(home, folder)
        home.ctl("apply", write_clean(home, folder, ASK))
    start(home, "a")
    start(home, "b")
    tab.open(f"/flows/clean/settings?project={B}")
    tab.fill("max_concurrent_runs", "4")
    tab.click("Save as a new version")
    tab.see("Saved as version 2")
    assert [flow["pinned"].get("max_concurrent_runs") for flow in home.json("flows")] == [None, 4]
    tab.click("Flows")
    tab.see_all(".used", ["1", "1 of 4"])

    home.ctl("limits", "clean", "--project", A, "--max-concurrent", "2")
    tab.open(f"/flows/clean/settings?project={B}")
    tab.click("Reset")
    tab.see("The limits are reset")
    assert [flow["pinned"].get("max_concurrent_runs") for flow in home.json("flows")] == [2, None]


def test_a_flow_of_no_known_project_shows_the_slots_that_it_shares(home, tab, origins):
    home.ctl("limits", "clean", "--project", A, "--max-concurrent", "2")
    start(home, "a")
    tab.open("/flows")
    tab.see_all(".used", ["1 of 2", "1 of 2", "0"])


def test_triggers_deliveries_and_questions_name_their_project(home, tab, origins):
    home.ctl("event", "tidy")
    tab.open("/triggers")
    tab.see_all(".triggers .origin", list(origins.values()))
    tab.wait(
        lambda: sorted(tab.texts(".deliveries .origin")) == sorted(origins.values()), "deliveries"
    )
    tab.script("arguments[0].querySelector('a').click()", tab.see(B, ".triggers tr"))
    tab.see_all(".deliveries .origin", [B])
    tab.see(f"tidy · {B}", "h2 .chip")
    click_flow(tab, B, ".triggers tr")
    tab.see(f"Project {B}", ".place")

    tab.click("Waiting")
    click_flow(tab, A, ".answer")
    tab.see(f"Project {A}", ".place")


def test_a_run_of_a_deleted_flow_takes_nothing_from_a_namesake(home, tab, origins):
    run = start(home, "a")
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")
    home.ctl("delete", "clean", "--project", A)
    tab.open(f"/runs/{run}")
    tab.see("in-a", ".timeline")
    assert tab.texts(".node") == []
    tab.click("clean", "h1 a")
    tab.see("The project in this address has no flow of this name")
    tab.open(f"/runs?flow=clean&project={A}")
    tab.see_all(IDS, [run])


def test_a_run_keeps_its_flow_when_the_folder_becomes_a_repository(home, tab):
    run = home.json("run", write_clean(home, "a"))["id"]
    make_repository(home, "a")
    home.ctl("apply", "a/clean.yaml")
    tab.open(f"/runs/{run}")
    tab.see("in-a", ".node")
    tab.click("clean", "h1 a")
    tab.see(f"Project {A}", ".place")


def test_a_flow_that_was_only_run_says_so_and_starts_only_from_one_place(home, tab):
    home.ctl("run", write_clean(home, "a"))
    tab.click("Flows")
    tab.see("not applied", "tbody .chip")
    assert tab.texts(".origin") == []
    tab.click("clean")
    tab.see(f"only run, from {home.work}/a/clean.yaml", "form")
    tab.click("Start run")
    tab.see("Succeeded", "h1")

    # Outside any repository, the two files count as one flow.
    home.ctl("run", write_clean(home, "b"))
    tab.click("clean", "h1 a")
    tab.click("Start run")
    refusal = tab.see("flowctl apply", "[role=alert]").text
    assert "/a/clean.yaml" in refusal and "/b/clean.yaml" in refusal
    assert len(home.json("runs")) == 3


def test_long_projects_fit_a_phone(home, tab):
    for folder in "ab":
        keys = {"project": folder * 90, "triggers": [{"event": "tidy"}]}
        home.ctl("apply", write_clean(home, folder, ASK, **keys))
    run = home.json("event", "tidy")["run_ids"][0]
    tab.resize(*PHONE)
    pages = {
        "/runs": ".runs .origin",
        f"/runs/{run}": ".place",
        "/flows": ".flows .origin",
        "/flows/clean": ".projects",
        "/waiting": ".answer .origin",
        "/triggers": ".deliveries .origin",
    }
    for path, selector in pages.items():
        tab.open(path)
        tab.see("", selector)
        assert tab.script(OVERFLOWING) == [], path
