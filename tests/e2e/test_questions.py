"""An answer goes to the question that was asked."""

import re

import pytest

from support.home import BIN, step
from support.terminal import Terminal

GATES = [
    {"name": "staging", "approval": {"message": "staging?"}},
    {"name": "prod", "approval": {"message": "PROD?"}},
]


@pytest.fixture(params=["in the run", "in children"])
def run(request, home):
    steps = GATES
    if request.param == "in children":
        steps = [{"flow": home.write(f"{g['name']}.yaml", {"steps": [g]})} for g in GATES]
    return home.detach(home.write("deploy.yaml", {"steps": steps}))


def test_a_second_bare_answer_does_not_reach_the_second_question(home, run):
    assert "staging?" in home.ctl("approve", run, "--by", "first").stdout
    refusal = home.ctl("approve", run, code=2).stderr
    assert "PROD?" in refusal and "approved by first" in refusal
    assert home.http("POST", f"/v1/runs/{run}/approve")[1]["error"]["code"] == "confirm_question"
    assert home.json("show", run)["status"] == "WAITING_APPROVAL"
    command = re.search(r"flowctl approve \w+ --question \w+", refusal)[0]
    assert "PROD?" in home.sh(command).stdout
    home.ctl("wait", run)


def test_a_stale_question_is_told_who_answered_and_when(home, run):
    command = re.search(r"flowctl approve \w+ --question \w+", home.ctl("show", run).stdout)[0]
    home.sh(command + " --by first")
    assert re.search(r"already approved by first at \d{4}-", home.sh(command, code=2).stderr)
    assert home.json("show", run)["status"] == "WAITING_APPROVAL"


@pytest.mark.parametrize("answer, code", [("y", 0), ("", 2)])
def test_a_terminal_is_shown_a_later_question_and_asked(home, run, answer, code):
    home.ctl("approve", run)
    with Terminal(home, BIN / "flowctl", "approve", run) as terminal:
        terminal.expect("[y/N]")
        assert "PROD?" in terminal.written()
        terminal.type(answer + "\n")
        assert terminal.finish() == code
    assert (home.json("show", run)["status"] == "WAITING_APPROVAL") == (code == 2)


def test_a_question_of_another_run_answers_nothing(home):
    home.write("deploy.yaml", {"steps": GATES})
    one, other = home.detach("deploy.yaml"), home.detach("deploy.yaml")
    question = step(home.json("show", one), "staging")["waiting"]["question"]
    home.ctl("approve", other, "--question", question, code=2)
    assert home.json("approve", one, "--question", question)["answered"]["step"] == "staging"
    assert home.json("reject", one, "--step", "prod")["answered"]["message"] == "PROD?"
