from selenium.webdriver.common.keys import Keys

from samples import ASK, FAIL, OVERFLOWING, PASS, apply, finished, gate
from support.browser import PHONE

IDS = "tbody .id"
FOCUSED_ROW = "return document.activeElement.closest('tr')?.querySelector('.id').textContent"


def test_a_run_appears_and_changes_without_a_reload_or_polling(home, tab):
    tab.see("No runs yet")
    apply(home, "ship", ASK)
    run = home.detach("ship")
    tab.see_all("tbody .badge", ["Needs approval"])
    tab.see_all(".sections .count", ["1"])
    home.ctl("approve", run)
    tab.see_all("tbody .badge", ["Succeeded"])
    tab.see_all(".sections .count", [])

    # The page's own clock shows that time passes, in which it asks for nothing.
    requests = "return performance.getEntriesByType('resource').length"
    tab.see("s ago", "tbody time")
    before = tab.script(requests)
    for _ in range(2):
        age = tab.texts("tbody time")
        tab.wait(lambda: tab.texts("tbody time") != age, "the clock to move")
    assert tab.script(requests) == before


def test_filters_and_pages_are_in_the_address(home, tab):
    apply(home, "good", PASS)
    apply(home, "bad", FAIL)
    failed = finished(home, "bad")
    runs = [home.http("POST", "/v1/runs?wait=true", {"flow": "good"})[1]["id"] for _ in range(51)]
    tab.see_all(IDS, runs[:0:-1])
    tab.click("", f"a[href='#/runs/{runs[5]}']")
    tab.see("Timeline")
    tab.driver.back()
    tab.wait(lambda: tab.script(FOCUSED_ROW) == runs[5], "the row that was opened")
    assert tab.script("return scrollY") > 900
    tab.click("Older")
    tab.see_all(IDS, [runs[0], failed])
    tab.driver.refresh()
    tab.see_all(IDS, [runs[0], failed])

    tab.click("Failed", ".choices a")
    tab.see_all(IDS, [failed])
    tab.choose("[aria-label='Filter by flow']", "good")
    tab.see("No run matches")
    assert tab.path() == "/runs?status=FAILED&flow=good&project="
    tab.driver.back()
    tab.see_all(IDS, [failed])


def test_the_organization_switch(home, tab):
    apply(home, "common", PASS, org="shared")
    apply(home, "own", PASS)
    mine = finished(home, "own")
    theirs = finished(home, "shared/common", "--org", "web")
    tab.see_all(IDS, [mine])
    tab.see_all(".tools option", ["default", "shared", "web"])
    tab.see("", ".tools select").send_keys(Keys.DOWN)
    tab.see("No runs yet")
    tab.press(Keys.DOWN)
    tab.see_all(IDS, [theirs])
    later = finished(home, "shared/common", "--org", "web")
    tab.see_all(IDS, [later, theirs])

    tab.click("Flows")
    tab.click("shared/common")
    assert tab.path() == "/flows/shared%2Fcommon?org=web&project="
    tab.see("Start a run")
    tab.open(f"/runs/{mine}?org=web")
    tab.see(f"No run '{mine}' in the organization 'web'")


def test_the_keyboard_reaches_sections_and_rows(home, tab):
    apply(home, "job", PASS)
    older, newer = finished(home, "job"), finished(home, "job")
    tab.press("f")
    tab.see("Flows", "h1")
    tab.press("r")
    tab.see_all(IDS, [newer, older])
    tab.press("j", "j")
    # A new row above it takes no focus away.
    tab.see(finished(home, "job"))
    tab.press(Keys.ENTER)
    tab.see("Timeline")
    assert tab.path() == f"/runs/{older}"


def test_the_theme_is_switched_and_remembered(tab):
    background = "return getComputedStyle(document.documentElement).backgroundColor"
    light = tab.script(background)
    tab.click("", "[aria-label='Switch between light and dark']")
    dark = tab.script(background)
    tab.driver.refresh()
    tab.see("No runs yet")
    assert light != dark == tab.script(background)


def test_every_page_fits_a_phone(home, tab):
    name = "a-flow-with-a-name-that-is-far-too-long-for-any-phone-to-show"
    wide = {"name": "x" * 60, "run": "printf %0500d 1"}
    apply(home, name, wide, ASK, triggers=[{"name": "t" * 50, "event": "e" * 80}])
    (run,) = home.json("event", "e" * 80)["run_ids"]
    tab.resize(*PHONE)
    pages = {
        "/runs": run,
        f"/runs/{run}": "0001",
        "/flows": name,
        f"/flows/{name}": "Start a run",
        f"/flows/{name}/versions": "printf",
        f"/flows/{name}/settings": "Max concurrent runs",
        "/waiting": "Ship it?",
        "/triggers": "Replay",
        "/deliveries/1": "Payload",
    }
    for path, text in pages.items():
        tab.open(path)
        tab.see(text)
        assert tab.script(OVERFLOWING) == [], path


def test_a_stopped_daemon_is_told_and_a_new_link_resumes(home, tab):
    apply(home, "job", PASS)
    run = finished(home, "job")
    tab.see(run)
    home.ctl("daemon", "stop")
    tab.see("flowd does not answer")
    tab.see("Offline", ".live")
    assert tab.texts(IDS) == [run]

    link = home.json("ui")["url"]
    assert link.startswith(f"{tab.origin}/")
    tab.see("This link has expired")
    tab.driver.get(link)
    tab.see_all(IDS, [finished(home, "job"), run])


def test_addresses_that_lead_nowhere(tab):
    for path, text in {
        "/nothing": "No such page",
        "/runs/%": "No run '%'",
        "/flows/missing": "No flow named 'missing'",
        "/runs?status=ODD": "No status 'ODD'",
        "/runs?org=a%0Ab": "cannot name an organization",
    }.items():
        tab.open(path)
        tab.see(text)


def test_hidden_tabs_leave_connections_for_the_visible_one(home, tab):
    apply(home, "job", {"run": f"echo begun; {gate('go')}; echo ended"})
    run = home.detach("job")
    first = tab.driver.current_window_handle
    # Each follows changes and a log, and a browser allows six connections to a server.
    for index in range(4):
        if index:
            tab.driver.switch_to.new_window("tab")
        tab.open(f"/runs/{run}")
        tab.see("begun", ".log")
    home.write("go", "")
    tab.see("Succeeded", "h1")
    for other in set(tab.driver.window_handles) - {first}:
        tab.driver.switch_to.window(other)
        tab.driver.close()
    tab.driver.switch_to.window(first)
    tab.see_all(".log", ["begun\nended\n"])
    tab.see("Succeeded", "h1")
