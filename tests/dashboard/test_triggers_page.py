from samples import ASK, PASS, apply
from support.hooks import post_hook

OUTCOMES = ".deliveries .badge"


def test_a_schedule_shows_its_next_firing_and_pauses(home, tab):
    tab.click("Triggers")
    tab.see("No triggers yet")
    apply(home, "report", PASS, triggers=[{"name": "leap", "cron": "0 0 29 2 *"}])
    (trigger,) = home.json("trigger", "list")
    assert tab.see("in ", ".triggers time").get_attribute("datetime") == trigger["next_run_at"]
    tab.click("Pause")
    tab.see_all(".triggers .badge", ["Paused"])
    assert home.json("trigger", "show", trigger["id"])["status"] == "paused"
    home.ctl("trigger", "resume", trigger["id"])
    tab.see_all(".triggers .badge", ["Active"])


def test_deliveries_arrive_and_a_refused_one_is_replayed(home, tab):
    triggers = [{"name": "paid", "event": "order.paid"}]
    apply(home, "ship", ASK, triggers=triggers, run_limits={"max_concurrent_runs": 1})
    tab.open("/triggers")
    (holder,) = home.json("event", "order.paid")["run_ids"]
    tab.see_all(OUTCOMES, ["Started"])
    tab.see("", f".triggers a[href='#/runs/{holder}']")
    home.ctl("event", "order.paid", "--payload", '{"order": 7}', code=75)
    tab.see_all(OUTCOMES, ["Refused", "Started"])
    tab.see("429", ".deliveries")

    tab.click("Refused", ".choices a")
    tab.see_all(OUTCOMES, ["Refused"])
    tab.click("Replay")
    tab.see("Run limit reached", "[role=alert]")
    home.ctl("approve", holder)
    tab.see("A run fits now", "[role=status]")
    tab.click("Replay")
    run = tab.see("", "[role=status] a").text
    # Both the first refusal and the refused replay have now had their run.
    tab.see_all(".deliveries .detail .id", [run, run])
    tab.click("Replay again")
    tab.see(f"It has already started {run}", ".confirmation")
    tab.click(run, ".confirmation a")
    tab.see('"order": 7', ".json")


def test_a_signed_delivery_is_opened_and_an_unmatched_one_is_replayed(home, tab):
    apply(home, "ship", PASS)
    hook = home.json("trigger", "add", "ship", "--webhook", "github")
    post_hook(home, hook, "delivery-7", '{"ref": "main"}')
    home.ctl("event", "order.lost", code=None)
    tab.open("/triggers")
    tab.click(hook["id"], ".deliveries a")
    tab.see('"ref": "main"', ".json")
    tab.see("delivery-7", "dd")

    tab.driver.back()
    home.ctl("trigger", "add", "ship", "--event", "order.lost")
    tab.click("No trigger", ".deliveries a")
    tab.see("None took it", "dd")
    tab.click("Replay", "button")
    tab.see("Replayed as", "dd")
