import pytest

from samples import ASK, apply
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
CLICK_AS_PROD_APPEARS = """
new MutationObserver((_, observer) => {
  if (!document.querySelector(".question")?.textContent.includes("PROD")) return;
  observer.disconnect();
  document.querySelector("[value=approve]").click();
}).observe(document.body, {childList: true, subtree: true});
"""


def test_approve_and_reject_record_who_and_why(home, tab):
    tab.click("Waiting")
    tab.see("Nothing is waiting")
    apply(home, "ship", ASK)
    first = home.detach("ship")
    tab.fill("comment", "Looks right")
    # A newer one must not move it, or get its comment.
    second = home.detach("ship")
    tab.see_all(".answer .id", [first, second])
    tab.click("Approve")
    decision = step(home.wait_status(first, "SUCCEEDED"), "ask")["output"]
    assert (decision["by"], decision["comment"]) == ("tester (dashboard)", "Looks right")

    tab.see_all(".answer .id", [second])
    assert "Ship it?" in tab.see(f"Approved ask of {first}", "[role=status]").text
    second_click = (
        "arguments[0].dispatchEvent(new MouseEvent('click', {detail: 2, cancelable: true}))"
    )
    tab.script(second_click, tab.see("Approve", "button"))
    tab.click("Reject")
    error = home.wait_status(second, "FAILED")["error"]
    assert error["message"] == "Rejected by tester (dashboard)"
    tab.see("Nothing is waiting")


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
    tab.see("Runs resumed: 1")


@pytest.mark.parametrize("verb", ["Approve", "Reject"])
def test_a_late_answer_is_told_who_was_first_and_answers_nothing_else(home, tab, verb):
    apply(home, "ship", *GATES)
    run = home.detach("ship")
    tab.open(f"/runs/{run}")
    tab.see("To staging?", ".question")
    tab.script(HOLD_WRITES)
    tab.click(verb, "button")
    home.ctl("approve", run, env={"USER": "ada"})
    tab.see("To PROD?", ".question")
    tab.script("release()")

    told = tab.see("(To staging?) was already approved by ada", "[role=alert]").text
    shown = home.json("show", run)
    assert step(shown, "staging")["finished_at"] in told
    assert step(shown, "prod")["status"] == "WAITING_APPROVAL"


def test_a_click_misses_a_question_that_has_just_taken_the_place_of_another(home, tab):
    apply(home, "ship", *GATES)
    run = home.detach("ship")
    tab.open("/waiting")
    tab.see("To staging?", ".question")
    tab.script(CLICK_AS_PROD_APPEARS)
    home.ctl("approve", run)
    tab.see("To PROD?", ".question")
    tab.click("Reject")
    assert home.wait_status(run, "FAILED")["error"]["step"] == "prod"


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
