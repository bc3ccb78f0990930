"""Secret inputs, masked values, and the sealed arguments of an `exec`."""

from samples import apply
from support.home import step

SECRET = "hunter2-correct-horse"
KEY = {"key": {"secret": True, "required": True}}
PASTE = """
const clipboardData = new DataTransfer();
clipboardData.setData("text", arguments[1]);
return arguments[0].dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}));
"""


def test_a_secret_input_has_a_password_field_and_takes_no_mask(home, tab):
    apply(home, "ship", {"run": 'echo "$INPUT_KEY" | tee given'}, inputs=KEY)
    tab.open("/flows/ship")
    assert tab.see("", "[name=key]").get_attribute("type") == "password"
    tab.fill("key", "***")
    tab.click("Start run")
    assert "stands for a hidden value" in tab.wait(tab.problems, "a marked field")["key"]
    assert home.json("runs") == []

    tab.fill("key", SECRET)
    tab.click("Start run")
    tab.see('"key": "***"', ".json")
    assert home.wait_file("given") == SECRET
    tab.see("***", ".log")
    assert SECRET not in tab.driver.page_source
    tab.click("ship", "h1 a")
    assert tab.see("", "[name=key]").get_attribute("value") == ""


def test_a_pasted_secret_never_loses_its_line_ends(home, tab):
    apply(home, "ship", {"run": "true"}, inputs=KEY)
    tab.open("/flows/ship")
    field = tab.see("", "[name=key]")
    assert tab.script(PASTE, field, "one line\n")
    assert not tab.script(PASTE, field, "first\nsecond")
    assert "holds one line" in tab.wait(tab.problems, "a marked field")["key"]


def test_a_retry_gets_the_secret_and_not_its_mask(home, tab):
    fail = {"run": 'echo "$INPUT_KEY" >> given; false', "retry": {"attempts": 1}}
    apply(home, "ship", fail, inputs=KEY)
    run = home.http("POST", "/v1/runs?wait=true", {"flow": "ship", "input": {"key": SECRET}})[1]
    tab.open(f"/runs/{run['id']}")
    tab.click("Retry")
    tab.see("retry of", ".subtitle")
    tab.see("Failed", "h1")
    assert home.read("given").split() == [SECRET, SECRET]


def test_a_masked_correlation_is_asked_for(home, tab):
    pause = {"name": "pay", "pause": {"signal": "paid", "correlation": "for-${{ input.key }}"}}
    apply(home, "order", pause, inputs=KEY)
    run = home.detach("order", "-i", f"key={SECRET}")
    tab.open("/waiting")
    tab.see("Waits for the signal paid for for-***")
    assert tab.see("", "[name=correlation]").get_attribute("type") == "password"
    tab.click("Send signal")
    tab.see("Is required", ".problem")
    tab.fill("correlation", "for-***")
    tab.click("Send signal")
    tab.see("stands for a hidden value", ".problem")

    tab.fill("correlation", "for-another")
    tab.click("Send signal")
    tab.see("The signal resumed no run", ".notice.warn")

    tab.fill("correlation", f"for-{SECRET}")
    tab.click("Send signal")
    tab.see("The signal resumed 1 run")
    assert step(home.wait_status(run, "SUCCEEDED"), "pay")["output"] == {}


def test_an_exec_shows_only_its_program_and_has_no_start_form(home, tab):
    # The run has the project of its folder, though the flow has none.
    home.write(".git/HEAD", "ref: refs/heads/main\n")
    home.ctl("exec", "--name", "db", "--org", "web", "--", "true", f"-p{SECRET}")
    run = home.json("show", "last", "--org", "web")["id"]
    tab.open(f"/runs/{run}?org=web")
    tab.see("arguments sealed", ".chip")
    tab.see("command", ".node")
    assert tab.texts(".command") == [f"flowctl show {run} --org web"]
    assert SECRET not in tab.driver.page_source
    assert SECRET in home.sh(tab.texts(".command")[0]).stdout

    tab.click("exec:db", "h1 a")
    tab.see_all(".command", ["flowctl exec --name db --org web -- COMMAND"])
    tab.see(run, "tbody")
    assert tab.texts("form") == []
