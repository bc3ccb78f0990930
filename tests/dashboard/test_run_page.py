from selenium.webdriver import ActionChains

from samples import ASK, FAIL, PASS, apply, finished, gate, in_both_browsers
from support.browser import PHONE
from support.cluster import Cluster

# A later failure, which is not the one that the run's error names.
TIDY = {"finally": [{**FAIL, "name": "tidy"}]}
IN_VIEW = """
const [inner, outer] = [...arguments].map((selector) => document.querySelector(selector));
const top = inner.getBoundingClientRect().top - Math.max(outer.getBoundingClientRect().top, 0);
return top >= 0 && top + inner.offsetHeight <= outer.clientHeight;
"""
CLICK_AS_RETRY_APPEARS = """
new MutationObserver((_, observer) => {
  const button = document.querySelector(".heading button");
  if (button?.textContent !== "Retry") return;
  observer.disconnect();
  const click = new MouseEvent("click", {detail: 1, cancelable: true});
  window.click = button.dispatchEvent(click) ? "taken" : "dropped";
}).observe(document.body, {childList: true, subtree: true});
"""


def box(tab, name):
    return tab.see(name, ".node").rect


@in_both_browsers
def test_the_graph_follows_needs_and_the_timeline_shows_every_wait(home, tab):
    flaky = {
        "name": "flaky",
        "run": 'echo "try $FLOW_ATTEMPT"; [ "$FLOW_ATTEMPT" = 2 ]',
        "retry": {"backoff_seconds": [0.2]},
    }
    members = [{**PASS, "name": "late", "needs": ["flaky"]}, flaky, {**PASS, "name": "beside"}]
    nap = {"name": "nap", "sleep_seconds": 0.1}
    apply(home, "job", {"name": "group", "parallel": members}, nap)
    tab.open(f"/runs/{finished(home, 'job')}")

    assert box(tab, "flaky")["x"] == box(tab, "beside")["x"] < box(tab, "late")["x"]
    assert box(tab, "flaky")["y"] == box(tab, "late")["y"] != box(tab, "beside")["y"]
    assert box(tab, "late")["x"] < box(tab, "nap")["x"]
    bars = "return [...arguments[0].querySelectorAll('.bar')].map((e) => e.title.split(':')[0])"
    assert tab.script(bars, tab.see("flaky", ".row")) == ["Attempt 1", "Backoff", "Attempt 2"]
    assert tab.script(bars, tab.see("nap", ".row")) == ["Waiting (sleep)"]

    tab.click("flaky", ".node")
    tab.see_all(".log", ["try 2\n"])
    tab.click("Attempt 1")
    tab.see_all(".log", ["try 1\n"])
    tab.driver.refresh()
    tab.see_all(".log", ["try 1\n"])
    tab.see("StepFailedError", ".facts")


def test_children_input_and_output(home, tab):
    apply(home, "child", {"run": 'echo "sha=abc" >> "$FLOW_OUTPUT"; echo from the child'})
    apply(home, "parent", {"name": "call", "flow": "child"}, output={"answer": "forty-two"})
    run = finished(home, "parent", "--input", '{"id": 12345678901234567891}')
    tab.open(f"/runs/{run[:8]}")
    tab.see('"id": 12345678901234567891', ".json")
    tab.see('"answer": "forty-two"', ".json")
    tab.click("child", "tbody a")
    tab.see("from the child", ".log")
    tab.click(run, ".subtitle a")
    tab.see("Children")

    home.ctl("delete", "parent")
    tab.driver.refresh()
    tab.see("call", ".timeline")


def test_a_run_of_a_thousand_steps_shows_a_page_of_them(home, tab):
    naps = [{"name": f"s{index}", "sleep_seconds": 0} for index in range(999)]
    apply(home, "long", *naps, FAIL)
    tab.open(f"/runs/{finished(home, 'long')}")
    tab.see("901–1000 of 1000")
    tab.see("work", ".node[aria-current]")
    assert len(tab.texts(".row")) == 100
    tab.click("Previous")
    tab.click("s850", ".row")
    tab.see("s850", ".node[aria-current]")


def test_cancel_asks_first_and_retry_meets_the_limits(home, tab):
    apply(home, "ship", ASK, run_limits={"max_concurrent_runs": 1})
    run = home.http("POST", "/v1/runs", {"flow": "ship"})[1]["id"]
    tab.open(f"/runs/{run}")
    tab.click("Cancel run")
    tab.click("Keep running")
    assert home.json("show", run)["status"] == "WAITING_APPROVAL"
    tab.click("Cancel run")
    tab.click("Yes, cancel it")
    tab.see("Cancelled", "h1")

    holder = home.detach("ship")
    tab.click("Retry")
    tab.see("This flow allows 1 concurrent run(s) and 1 are already in progress", "[role=alert]")
    assert tab.texts("[role=alert] a") == [holder]
    home.ctl("cancel", holder)
    tab.see("A run fits now", "[role=status]")
    tab.click("Retry")
    tab.see(f"retry of {run}", ".subtitle")
    tab.click("Approve")
    tab.see("Succeeded", "h1")
    retry = home.json("show", "last")
    assert retry["retry_of"] == run

    tab.click(run, ".subtitle a")
    tab.see(f"Retried as {retry['id']}", "[role=status]")
    tab.click("Retry again")
    tab.click("Leave it")
    assert home.json("show", run)["retried_by"] == [retry["id"]]
    tab.click("Retry again")
    tab.click("Yes, retry again")
    tab.see("Needs approval", "h1")


def test_a_run_from_a_shell_is_retried_only_in_one(home, tab):
    apply(home, "ship", FAIL, org="web")
    run = finished(home, "ship", "--org", "web")
    tab.open(f"/runs/{run}?org=web")
    tab.click("Retry")
    refusal = tab.see("had the variables of the shell that started it", "[role=alert]")
    (command,) = tab.texts("[role=alert] .command")
    assert command == f"flowctl retry {run} --org web" and refusal.text.count(command) == 1
    assert len(home.json("runs", "--org", "web")) == 1
    home.sh(command, code=1)
    assert home.json("show", "last", "--org", "web")["retry_of"] == run


def test_a_button_that_comes_under_the_pointer_misses_the_click(home, tab):
    apply(home, "ship", ASK)
    run = home.http("POST", "/v1/runs", {"flow": "ship"})[1]["id"]
    tab.open(f"/runs/{run}")
    button = tab.see("Cancel run", "button")
    ActionChains(tab.driver, duration=0).move_to_element_with_offset(button, 30, 0).perform()
    tab.script(CLICK_AS_RETRY_APPEARS)
    home.ctl("cancel", run)
    assert tab.wait(lambda: tab.script("return window.click"), "the click") == "dropped"


def test_a_cancel_shows_and_the_second_says_that_it_kills_the_clean_up(home, tab):
    clean_up = {"name": "tidy", "run": f"echo tidying; {gate('never')}"}
    apply(home, "ship", ASK, **{"finally": [clean_up]})
    run = home.detach("ship")
    tab.open(f"/runs/{run}")
    tab.click("Cancel run")
    tab.see("its finally steps run", ".confirmation")
    # Somebody else is first, so that question no longer holds.
    home.ctl("cancel", run)
    tab.see("Cancelling", "h1")
    tab.see("tidying", ".log")
    assert tab.texts(".confirmation") == []
    crossed = home.http("POST", f"/v1/runs/{run}/cancel", {"force": False})[1]
    assert crossed["cancel_requested"] == "graceful"

    tab.click("Force stop")
    tab.see("finally steps are killed", ".confirmation")
    tab.click("Yes, kill it")
    tab.see("Cancelled", "h1")


def test_a_failed_fan_out_gives_its_counts_and_opens_on_the_failure(home, tab):
    check = {**FAIL, "run": 'echo "checking $INPUT_HOST"; [ "$INPUT_HOST" != web3 ]'}
    apply(home, "check", check, inputs={"host": {"type": "string"}})
    hosts = [f"web{number}" for number in range(40, 0, -1)]
    each = {"for_each": hosts, "max_parallel": 1, "input": {"host": "${{ item }}"}}
    name = "a-step-with-a-name-that-is-too-long-for-a-box-in-europe"
    apply(home, "fleet", {"name": name, "flow": "check", "retry": {"attempts": 1}, **each}, **TIDY)
    tab.open(f"/runs/{finished(home, 'fleet')}")
    tab.see("37 succeeded, 1 failed, 2 skipped", ".node")
    tab.see(f"{name}[37] web3", ".step-panel h2")
    assert tab.script(IN_VIEW, ".row[aria-current]", ".timeline")
    assert tab.texts(".node strong")[0].endswith("in-europe")
    tab.see("25 of 38, failures first")
    assert tab.texts(".runs .badge")[0] == "Failed"

    tab.resize(*PHONE)
    tab.click("in-europe", ".node")
    tab.click(f"{name}[37]", ".failures a")
    tab.click(f"{name}[0]", ".row")
    tab.see(f"{name}[0]", ".step-panel h2")
    assert tab.script(IN_VIEW, ".step-panel header", "html")


def test_each_attempt_and_a_broken_condition_can_be_read(home, tab):
    retry = {"attempts": 22, "backoff_seconds": [0]}
    flaky = {"name": "flaky", "run": 'echo "try $FLOW_ATTEMPT"; [ $FLOW_ATTEMPT = 22 ]'}
    apply(home, "job", {**flaky, "retry": retry}, {**PASS, "if": "no-such-program"})
    tab.open(f"/runs/{finished(home, 'job')}")
    tab.see("no-such-program: command not found", ".log")
    tab.click("flaky", ".node")
    tab.see("Succeeded", ".step-panel header")
    tab.choose("[aria-label=Attempts]", "Attempt 1: Failed")
    tab.see_all(".log", ["try 1\n"])
    tab.see("Failed", ".step-panel header")


def test_a_slurm_attempt_shows_its_job_and_log(home, tab):
    with Cluster() as cluster:
        home.ctl("daemon", "stop")
        home.env.update(cluster.settings)
        home.write("../home/flowd.toml", f'slurm_spool = "{home.work}/spool"\n')
        apply(home, "job", {"run": 'echo "job $SLURM_JOB_ID on $SLURMD_NODENAME"'})
        run = home.json("run", "job", "--executor", "slurm")
    job = run["steps"][0]["attempts"][0]["job"]
    tab.driver.get(home.json("ui")["url"])
    tab.open(f"/runs/{run['id']}")
    tab.see(f"Slurm job {job['id']} · on {job['node']}", ".facts")
    tab.see_all(".log", [f"job {job['id']} on {job['node']}\n"])
