from selenium.webdriver import ActionChains

from samples import ASK, PASS, apply, gate, in_both_browsers
from support.home import step

GATES = [
    {"name": "staging", "approval": {"message": "To staging?"}},
    {"name": "prod", "approval": {"message": "To PROD?"}},
]
HOLD_WRITES = """
const held = new Promise((release) => (window.release = release));
const send = window.fetch;
window.fetch = async (request) => (request.method === "GET" || (await held), send(request));
"""
PLACES = "return [...document.querySelectorAll('.answer')].map((e) => e.offsetTop)"


@in_both_browsers
def test_an_answered_card_stays_in_its_place_and_says_who_answered(home, tab):
    tab.click("Waiting")
    tab.see("Nothing is waiting")
    apply(home, "ship", ASK)
    runs = [home.detach("ship", "-i", "release=1")]
    tab.see("release 1", ".given")
    runs.append(home.detach("ship", "-i", "release=2"))
    tab.see_all(".answer .id", runs)
    tab.script("document.querySelectorAll('[name=comment]')[1].value = 'Looks right'")
    # A newer one must not move it, or get its comment.
    runs.append(home.detach("ship", "-i", "release=3"))
    tab.see_all(".answer .id", runs)

    places = tab.script(PLACES)
    ActionChains(tab.driver, duration=0).move_to_element(tab.see("Approve", "button")).perform()
    home.ctl("approve", runs[0], "--comment", "a long remark " * 200, env={"USER": "ada"})
    tab.see("Approved by ada on ", ".ending")
    ActionChains(tab.driver).click().perform()
    assert tab.script(PLACES) == places
    assert [run["status"] for run in home.json("runs")[:2]] == ["WAITING_APPROVAL"] * 2

    tab.click("Approve", "button")
    decision = step(home.wait_status(runs[1], "SUCCEEDED"), "ask")["output"]
    assert (decision["by"], decision["comment"]) == ("tester (dashboard)", "Looks right")
    tab.see("Looks right", ".ending q")
    second_click = (
        "arguments[0].dispatchEvent(new MouseEvent('click', {detail: 2, cancelable: true}))"
    )
    tab.script(second_click, tab.see("Approve", "button"))
    tab.fill("comment", "Not: today")
    tab.click("Reject")
    assert tab.see("Rejected by tester (dashboard) on ", ".ending").text.endswith("Not: today")
    tab.click("Clear the answered")
    tab.see("Nothing is waiting")

    for run, sentence in [(runs[1], "Approved by tester"), (runs[2], "Rejected by tester")]:
        tab.open(f"/runs/{run}")
        assert "Ship it?" in tab.see(sentence, ".facts").text
        assert tab.texts(".step-panel .json") == []


def test_approvals_at_any_depth_are_answered_on_the_top_run_s_page(home, tab):
    apply(home, "leaf", ASK)
    apply(home, "branch", {"for_each": list(range(12)), "max_parallel": 12, "flow": "leaf"})
    apply(home, "top", {"flow": "branch"})
    home.detach("leaf")
    tab.open(f"/runs/{home.detach('top')}")
    tab.see("child of", ".answer")
    tab.click("Show 2 more")
    assert len(tab.texts(".answer")) == 12
    tab.click("Reject", "button")
    tab.see("Rejected by tester", ".ending")


def test_a_signal_takes_only_json(home, tab):
    apply(home, "order", {"name": "pay", "pause": {"signal": "paid", "correlation": "order-7"}})
    run = home.detach("order")
    tab.open("/waiting")
    tab.see("Waits for the signal paid for order-7")
    tab.fill("payload", "{amount")
    tab.click("Send signal")
    assert tab.wait(tab.problems, "a marked field").keys() == {"payload"}
    assert home.json("show", run)["status"] == "PAUSED"

    tab.fill("payload", '{"id": 9007199254740993}')
    tab.click("Send signal")
    assert step(home.wait_status(run, "SUCCEEDED"), "pay")["output"] == {"id": 9007199254740993}
    tab.see("The signal resumed 1 run.", ".notice.good")


def test_a_late_answer_is_told_who_was_first_and_answers_nothing_else(home, tab):
    apply(home, "ship", *GATES)
    run = home.detach("ship")
    tab.open(f"/runs/{run}")
    tab.see("To staging?", ".question")
    tab.script(HOLD_WRITES)
    tab.click("Reject", "button")
    home.ctl("approve", run, env={"USER": "ada"})
    tab.see("To PROD?", ".question")
    tab.script("release()")

    assert "Approved by ada" in tab.see("Your answer came too late", ".ending").text
    assert step(home.json("show", run), "prod")["status"] == "WAITING_APPROVAL"


def test_the_printed_command_answers_only_its_question(home, tab):
    apply(home, "ship", *GATES, org="web")
    run = home.detach("ship", "--org", "web")
    tab.open("/waiting?org=web")
    command = tab.see("flowctl approve", ".command").text
    question = step(home.json("show", run, "--org", "web"), "staging")["waiting"]["question"]
    assert command == f"flowctl approve {run} --question {question} --org web"
    home.sh(command)
    tab.see("To PROD?", ".question")
    assert "already approved" in home.sh(command, code=2).stderr


def test_the_queue_pools_and_leases_show_who_waits_for_whom(home, tab):
    home.ctl("pool", "set", "db", "1")
    limits = {"max_concurrent_runs": 2, "on_limit": "latest"}
    apply(home, "load", {"run": gate("go"), "pool": "db"}, run_limits=limits)
    holder, waiter, queued = (home.detach("load") for _ in range(3))
    tab.open("/waiting")
    tab.see_all(".pools .id", [holder, waiter])
    assert "A slot" in tab.see(queued, ".queue tr").text
    lease = {"name": "deploy", "program": "true", "host": "runner-7", "holder": "s" * 32}
    home.http("POST", "/v1/leases", lease)
    tab.see("runner-7", ".leases")

    tab.click(waiter)
    tab.see("Waits for a place in the pool db", ".facts")
    tab.open(f"/runs/{queued}")
    tab.see("This request waits in the queue")
    home.detach("load")
    tab.see("Superseded", "h1")
    assert tab.texts(".heading button") == []


def test_a_drain_shows_wherever_it_refuses_and_its_command_ends_it(home, tab):
    for name in ("load", "other"):
        apply(home, name, PASS)
    tab.open("/flows")
    home.ctl("drain", "load", "--reason", "new disks")
    tab.see_all(".flows tr:has(.badge) .whole-row", ["load"])
    tab.click("load")
    tab.see("new disks", ".notice q")
    tab.see("Drained", ".card:has(.gauges) .badge")

    home.ctl("drain")
    home.ctl("drain", "--org", "default")
    tab.open("/waiting")
    for left in (3, 2, 1):
        tab.wait(lambda: len(tab.texts(".notice")) == left, f"{left} drains")
        home.sh(tab.texts(".notice .command")[0])
    tab.see_all(".notice", [])


def test_typed_answers_are_checked_and_shown_on_the_parents_page(home, tab):
    inputs = {"region": {"enum": ["eu", "us"], "required": True}, "share": {"type": "integer"}}
    pause = {"name": "pay", "pause": {"signal": "paid", "inputs": inputs}}
    apply(home, "ship", {"name": "ask", "approval": {"inputs": inputs}}, pause)
    apply(home, "rollout", {"name": "ship", "flow": "ship"}, {"approval": {}})
    tab.open(f"/runs/{home.detach('rollout')}")
    for button, share, status in [("Approve", "50", "WAITING_APPROVAL"), ("Send", "5", "PAUSED")]:
        tab.see(button, ".answer.open button")
        child = tab.texts(".answer.open [data-row]")[0]
        tab.fill("input.share", "half")
        tab.click(button, "button")
        assert tab.wait(tab.problems, "marked fields").keys() == {"input.region", "input.share"}
        assert home.json("show", child)["status"] == status
        tab.choose("[name='input.region']", "us")
        if button == "Approve":
            tab.fill("input.share", "7\n")  # Enter must not approve.
        tab.fill("input.share", share)
        tab.click(button, "button")
    tab.see("with region us, share 50", ".ending")
    paid = step(home.wait_status(child, "SUCCEEDED"), "pay")
    assert paid["output"] == {"region": "us", "share": 5}
