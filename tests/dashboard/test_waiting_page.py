from samples import ASK, apply
from support.home import step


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
    tab.see(f"Approved ask of {first}", "[role=status]")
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
