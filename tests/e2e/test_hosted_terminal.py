"""Keys, prompts and job control, on a real pseudo-terminal."""

import os
import signal
import termios
from pathlib import Path

import pytest
from support.home import until
from support.terminal import Terminal

AWAIT_GO = "until [ -e go ]; do sleep 0.02; done"
CTRL_C, CTRL_Z = "\x03", "\x1a"


def run(home, *steps, flags=(), env=None, **rest):
    steps = [{"run": each} if isinstance(each, str) else each for each in steps]
    home.write("f.json", {"steps": steps, **rest})
    return Terminal(home, "flowctl", "run", "f.json", *flags, env=env)


def echoes(terminal):
    wanted = termios.ECHO | termios.ICANON
    return termios.tcgetattr(terminal.fd)[3] & wanted == wanted


def is_stopped(pid):
    return "State:\tT" in Path(f"/proc/{pid}/status").read_text()


def test_a_step_alone_has_the_terminal_and_its_log_is_kept_and_masked(home):
    ask = '[ -t 1 ] && [ ! -t 0 ]; printf "Password: " >/dev/tty; read -r word </dev/tty'
    steps = ("echo first", f'{ask}; echo "$word $TOKEN"')
    with run(home, *steps, secrets=["TOKEN"], env={"TOKEN": "hush-hush"}) as terminal:
        terminal.expect("Password: ")
        # Live progress may have been drawn and erased in between.
        assert terminal.written().partition("▸\x1b[0m step2\r\n")[2].endswith("Password: ")
        terminal.type("open\n")
        assert terminal.finish() == 0
    assert home.ctl("logs", "last").stdout == "first\nopen ***\n"


def test_a_pager_gets_keys_alone_and_holds_up_no_steps_side_by_side(home):
    pager = "stty -icanon -echo </dev/stderr; echo more; head -c1 </dev/stderr; echo"
    beside = [{"run": f'echo "$GIT_PAGER"; {pager}'}, {"run": "! true </dev/tty"}]
    with run(home, pager, {"parallel": beside}, flags=["--no-retry"]) as terminal:
        terminal.expect("more")
        until(lambda: not echoes(terminal), "keys to be passed on")
        terminal.type("x")
        assert terminal.finish() == 0
        assert "x" in terminal.lines() and "cat" in terminal.written()


@pytest.mark.parametrize("key, flags", [({"interactive": True}, []), ({}, ["--interactive"])])
def test_an_interactive_step_reads_the_terminal_and_needs_one(home, key, flags):
    debugger = "trap 'echo break' INT; echo ready; until read -r line; do :; done; echo got $line"
    with run(home, {"run": debugger, "shell": "sh", **key}, flags=flags) as terminal:
        terminal.expect("ready")
        terminal.type(CTRL_C)
        terminal.expect("break")
        terminal.type("next\r")
        assert terminal.finish() == 0
        assert "got next" in terminal.lines() and echoes(terminal)
    refusal = home.ctl("run", "f.json", *flags, code=2 if flags else 1, start_new_session=True)
    assert "terminal" in refusal.stderr


@pytest.mark.parametrize("beside", [False, True])
def test_ctrl_c_reaches_a_step_as_int_once_and_spares_the_clean_up(home, beside):
    script = """trap 'echo int >> got' INT; trap 'echo term >> got' TERM; echo ready
        until [ -e go ]; do sleep 0.02 || true; done"""
    first = {"parallel": [{"run": script}]} if beside else script
    with run(home, first, "touch next", **{"finally": [{"run": "echo tidy >> got"}]}) as terminal:
        terminal.expect("ready")
        terminal.type(CTRL_C)
        terminal.expect("cancelling")
        home.wait_file("got")
        home.write("go", "")
        assert terminal.finish() == 130
    assert home.read("got") == "int\ntidy\n" and not (home.work / "next").exists()


@pytest.mark.parametrize("how", ["exec -- bash job", "run alone.json", "run beside.json"])
def test_ctrl_z_stops_the_command_and_fg_resumes_it(home, how):
    os.mkfifo(home.work / "gate")
    home.write("job", "echo $$ > up; read -r <gate")
    home.write("alone.json", {"steps": [{"run": ["bash", "job"]}]})
    home.write("beside.json", {"steps": [{"parallel": [{"run": ["bash", "job"]}]}]})
    with Terminal(home, "bash", "--norc", "-i") as terminal:
        terminal.type(f"flowctl {how}\n")
        pid = int(home.wait_file("up"))
        terminal.type(CTRL_Z)
        terminal.expect("Stopped")
        until(lambda: is_stopped(pid), "the command to stop")
        terminal.type("fg; exit\n")
        until(lambda: not is_stopped(pid), "the command to go on")
        home.write("gate", "\n")
        assert terminal.finish() == 0


def test_ctrl_z_stops_nothing_where_the_caller_ignores_it(home):
    home.write("f.json", {"steps": [{"run": f"echo > up; {AWAIT_GO}; echo done"}]})
    with Terminal(home, "bash", "--norc", "-i") as terminal:
        terminal.type('[ "$(flowctl run f.json)" = done ]; exit\n')
        home.wait_file("up")
        terminal.type(CTRL_Z)
        terminal.expect("^Z")
        home.write("go", "")
        assert terminal.finish() == 0


def test_ctrl_c_under_exec_stops_the_script_around_it(home):
    script = "flowctl exec --attempts 3 -- sh -c 'echo ready; exec sleep 600'; touch next"
    with Terminal(home, "bash", "-c", script) as terminal:
        terminal.expect("ready")
        terminal.type(CTRL_C)
        assert terminal.finish() == -signal.SIGINT
    assert home.ctl("logs", "last").stdout == "" and not (home.work / "next").exists()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_terminal_is_left_as_it_was_found(home, ending):
    home.write("f.json", {"steps": [{"run": "stty -echo </dev/tty; echo ready; sleep 600"}]})
    script = f"sh -c 'echo $$ > pid; exec flowctl run f.json'; {AWAIT_GO}"
    with Terminal(home, "sh", "-c", script) as terminal:
        terminal.expect("ready")
        assert not echoes(terminal)
        os.kill(int(home.read("pid")), ending)
        until(lambda: echoes(terminal), "echo")


def test_an_approval_is_asked_for_and_can_be_answered_from_elsewhere(home):
    steps = [{"name": name, "approval": {"message": "?"}} for name in ("a", "b", "c")]
    with run(home, *steps) as terminal:
        terminal.expect("Approve a? [y/N] ")
        terminal.type("y\n")
        terminal.expect("Approve b? [y/N] ")
        terminal.type("y")
        terminal.expect("b? [y/N] y")
        home.ctl("approve", "last", "--step", "b")
        terminal.expect("Approve c? [y/N] ")
        terminal.type("\n")
        assert terminal.finish() == 1
    assert home.json("show", "last")["error"]["step"] == "c"


def test_an_approvals_inputs_are_asked_for_until_they_fit(home):
    inputs = {"share": {"type": "integer", "default": 5}, "to": {"enum": ["eu", "us"]}}
    gate = {"name": "gate", "approval": {"inputs": inputs}}
    told = {"run": ["echo", "${{ steps.gate.output.input }}"]}
    with run(home, 'touch "$FLOW_SANDBOX_DIR/draft"', gate, told) as terminal:
        # The notice must not leave the question above it.
        until(lambda: "[y/N]" in terminal.written().partition("deleted")[2], "the question")
        for times, place in enumerate(("mars", "eu"), 1):
            until(lambda: terminal.written().endswith("[y/N] "), "the question")
            terminal.type("y\n\n")
            until(lambda: terminal.written().count("to (eu|us): ") == times, "the last input")
            terminal.type(place + "\n")
        assert terminal.finish() == 0
        assert "must be one of" in terminal.written()
    assert home.ctl("logs", "last").stdout == '{"share":5,"to":"eu"}\n'


def test_a_long_answer_is_taken_whole(home):
    gate = {"name": "gate", "approval": {"inputs": {"notes": {"type": "string"}}}}
    with run(home, gate) as terminal:
        terminal.expect("[y/N] ")
        terminal.type("y\n")
        terminal.expect("notes")
        terminal.type("x" * 1000 + "\n")
        assert terminal.finish() == 0
    assert home.json("show", "last")["steps"][0]["output"]["input"] == {"notes": "x" * 1000}


def test_keys_cut_a_backoff_short(home):
    with run(home, "echo try $FLOW_ATTEMPT; false") as terminal:
        for times, key in (1, "r"), (2, "q"):
            until(lambda: terminal.written().count("Press r") == times, "the hint")
            terminal.type(key)
        assert terminal.finish() == 1
        assert echoes(terminal)
    assert home.ctl("logs", "last").stdout == "try 1\ntry 2\n"
