"""flowctl on a terminal: live progress, tables, completion in real shells, and the manual."""

import re

import pytest
from support.home import ROOT, until
from support.terminal import Terminal

COMPLETIONS = ROOT / "completions"
SHELLS = {
    "bash": (["bash", "--norc"], f"source '{COMPLETIONS}/flowctl.bash'"),
    "zsh": (["zsh", "-f"], f"fpath=('{COMPLETIONS}' $fpath); autoload compinit; compinit -uD"),
    "fish": (["fish", "--no-config"], f"source '{COMPLETIONS}/flowctl.fish'"),
}


@pytest.mark.parametrize("columns", [24, 120])
def test_live_progress_leaves_the_output_whole(home, columns):
    wait = "until [ -e {} ]; do sleep 0.02; done"
    script = f"echo one; {wait.format('a')}; printf tw; sleep 0.3; echo o; {wait.format('b')}"
    name = "a_step_with_a_name_too_long_to_fit"
    home.write("f.json", {"steps": [{"name": name, "run": script}]})
    # A step that runs alone under its caller has the terminal to itself, so the daemon runs this.
    with Terminal(
        home, "flowctl", "run", "f.json", "--idempotency-key=k", columns=columns
    ) as terminal:
        for last, gate in ("one", "a"), ("two", "b"):
            live = re.compile(rf"\n{last}\n\n[⠀-⣿] a_step.*s$")
            until(lambda: live.search("\n".join(terminal.lines())), "the live area")
            home.write(gate, "")
        assert terminal.finish() == 0
        screen = "\n".join(terminal.lines())
    assert "\none\ntwo\n✓ a_step" in screen
    assert not re.search("[⠀-⣿]", screen)


def test_ctrl_c_reaches_the_step_once(home):
    script = "trap 'echo >>got; sleep 0.2; exit 1' INT TERM; echo up; while :; do sleep 0.02; done"
    home.write("f.json", {"steps": [{"run": script}]})
    with Terminal(home, "flowctl", "run", "f.json") as terminal:
        terminal.expect("up\r\n")
        terminal.type("\x03")
        assert terminal.finish() == 130
    assert home.read("got") == "\n"


def test_tables_fit_and_no_color_is_obeyed(home):
    home.ctl("exec", "--name", "a-flow-with-quite-a-long-name", "false", code=1)
    for command in ["runs"], ["flows"], ["--help"]:
        for env in {}, {"NO_COLOR": "1"}:
            with Terminal(home, "flowctl", *command, columns=70, env=env) as terminal:
                assert terminal.finish() == 0
                assert len(terminal.lines()) == terminal.written().count("\n")
                assert ("\033" in terminal.written()) == (not env)


def test_exec_reads_the_terminal_and_a_secret_is_not_echoed(home):
    with Terminal(home, "flowctl", "exec", "sh", "-c", 'read x; [ -t 1 ] && echo "<$x>"') as tty:
        tty.type("hello\n")
        assert tty.finish() == 0
        assert tty.lines() == ["hello", "<hello>"]
    with Terminal(home, "flowctl", "secret", "set", "KEY") as tty:
        tty.expect("Value of KEY: ")
        tty.type("hunter2\n")
        assert tty.finish() == 0
        assert "hunter2" not in tty.written()


@pytest.mark.parametrize("pasted", ["one\ntwo\n", "one\ntwo", "x" * 5000 + "\n"], ids=len)
def test_a_pasted_secret_is_never_stored_in_part(home, pasted):
    with Terminal(home, "flowctl", "secret", "set", "KEY") as tty:
        tty.expect("Value of KEY: ")
        tty.type(pasted)
        assert tty.finish() == 2
        assert "< FILE" in tty.written() and "two" not in tty.written()
    assert home.json("secret", "list") == []


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(home, shell):
    run = home.ctl("exec", "--name", "nightly", "--detach", "true").stdout.strip()
    home.write("release.yaml", "")
    (home.work.parent / ".local/share/fish/generated_completions").mkdir(parents=True)
    cases = {
        "vers": "versions",
        "secret rem": "secret remove",
        "run --idem": "run --idempotency-key",
        "run --executor=sl": "run --executor=slurm",
        "run rele": "run release.yaml",
        "limits exec:n": "limits exec:nightly",
        f"--json show {run[:-2]}": f"--json show {run}",
        "exec -- sha256s": "exec -- sha256sum",
    }
    argv, setup = SHELLS[shell]
    with Terminal(home, *argv, columns=200) as terminal:
        terminal.type(f"{setup}; echo >ready\n")
        home.wait_file("ready")
        for number, (typed, completed) in enumerate(cases.items()):
            # Ctrl-A goes to the line's start, where an echo turns the line into its own record.
            terminal.type(f"flowctl {typed}\t\x01echo >line{number} \n")
            until(lambda: terminal.written() and home.read(f"line{number}"), typed)
            assert home.wait_file(f"line{number}") == f"flowctl {completed}"


def test_a_tab_starts_no_daemon(home):
    done = home.ctl("__complete", "--", "show", "")
    assert (done.stdout, done.stderr) == ("nothing\nlast\tThe newest run\n", "")
    assert not home.path.exists()


def test_the_manual_matches_the_commands(home):
    page = ROOT / "man/flowctl.1"
    assert home.ctl("__manual").stdout == page.read_text(), "run scripts/update-manual"
    assert home.call("man", "--warnings", "-l", page).stderr == ""


def test_the_command_reference_names_every_command(home):
    reference = (ROOT / "docs/cli.md").read_text()
    commands = re.findall(r"^(\w+)\t", home.ctl("__complete", "--", "").stdout, re.M)
    assert "run" in commands
    assert [name for name in commands if f"`{name}" not in reference] == ["help"]
