"""What `flowctl run` does with its outputs, its signals and its options."""

import json
import re
import signal
import xml.etree.ElementTree as xml

import pytest
from support.home import until

GATE = "until [ -e go ]; do sleep 0.02; done"


def flow(home, *steps, **keys):
    steps = [{"run": s} if isinstance(s, str) else s for s in steps]
    return home.write("f.json", {"retry": {"attempts": 1}, **keys, "steps": steps})


def read_until(stream, text):
    seen = ""
    while text not in seen:
        line = stream.readline()
        assert line, f"no {text!r} in {seen!r}"
        seen += line
    return seen


def test_output_is_exact_in_run_and_logs(home):
    name = flow(home, r"printf 'a\0\377'; printf 'e\r' >&2", "printf b")
    for command in ("run", name, "--quiet"), ("logs", "last"):
        done = home.ctl(*command, text=False)
        assert (done.stdout, done.stderr) == (b"a\0\xffb", b"e\r")
    assert home.ctl("logs", "last", "--step", "step2").stdout == "b"
    pieces = home.json("logs", "last", "--step", "step1")
    assert {p["stream"]: p["text"] for p in pieces} == {"stdout": "a\0\ufffd", "stderr": "e\r"}


def test_parallel_lines_stay_whole_and_named(home):
    script = 'for i in $(seq 200); do printf "$FLOW_STEP"; echo " $i"; done; printf end'
    name = flow(home, {"parallel": [{"name": n, "run": script} for n in "ab"]})
    lines = home.ctl("run", name).stdout.splitlines()
    for n in "ab":
        expected = [f"[{n}] {n} {i}" for i in range(1, 201)] + [f"[{n}] end"]
        assert [line for line in lines if line.startswith(f"[{n}]")] == expected
    assert len(lines) == 402
    assert home.ctl("logs", "last", "--step", "a").stdout.endswith("a 200\nend")


def test_a_long_line_is_relayed_in_flat_memory(home):
    big = {"name": "big", "run": f"head -c 100000000 /dev/zero; {GATE}"}
    # ASan would hold on to what is freed.
    env = {"ASAN_OPTIONS": "quarantine_size_mb=1"}
    child = home.start("run", flow(home, {"parallel": [big, {"run": "true"}]}), text=False, env=env)

    def peak_kib():
        with open(f"/proc/{child.pid}/status") as status:
            return int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])

    assert child.stdout.read(6) == b"[big] "
    before = peak_kib()
    for _ in range(99):
        assert child.stdout.read(1_000_000) == bytes(1_000_000)
    assert peak_kib() - before < 50_000
    home.write("go", "")
    assert child.stdout.read() == bytes(1_000_000) + b"\n"


def test_json_is_alone_on_stdout(home):
    done = home.ctl("run", flow(home, "echo said; exit 3"), "--json", code=1)
    assert json.loads(done.stdout)["steps"][0]["attempts"][0]["exit_code"] == 3
    assert "said\n" in done.stderr
    assert home.json("run", "absent", code=2)["error"]["code"] == "not_found"
    assert "did you mean" in home.json("run", "--detch", code=2)["error"]["message"]


def test_a_failure_names_its_step_and_commands_that_work(home):
    name = flow(home, "echo first", {"name": "check", "run": "echo why; test -e go"})
    done = home.ctl("run", name, code=1)
    assert "at step check" in done.stderr and "\033" not in done.stderr
    logs, retry = re.findall(r"^    (flowctl .*)", done.stderr, re.M)
    assert home.sh(logs).stdout == "why\n"
    home.write("go", "")
    assert home.sh(retry).stdout == "why\n"


def test_a_backoff_says_why_how_long_and_how_to_skip_it(home):
    name = flow(home, "exit 3", retry={})
    child = home.start("run", name)
    line = read_until(child.stderr, "--no-retry").splitlines()[-1]
    assert "code 3" in line and "attempt 2 of 3 in 30s" in line
    child.terminate()
    assert child.wait() == 130
    assert len(home.json("run", name, "--no-retry", code=1)["steps"][0]["attempts"]) == 1


@pytest.mark.parametrize(
    "wait",
    [
        {"approval": {"message": "Go?"}},
        {"pause": {"signal": "done"}},
        {"pause": {"signal": "done", "correlation": "it's $(odd)"}},
    ],
)
def test_the_printed_command_resumes_the_run(home, wait):
    child = home.start("--org", "team", "run", flow(home, wait, "echo after"))
    home.sh(read_until(child.stderr, "    flowctl ").splitlines()[-1])
    assert child.communicate()[0] == "after\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_and_waits_for_the_clean_up(home, number):
    name = flow(home, "echo up; sleep 600", **{"finally": [{"run": 'echo "$FLOW_STATUS"'}]})
    child = home.start("run", name)
    assert child.stdout.readline() == "up\n"
    child.send_signal(number)
    assert (child.stdout.read(), child.wait()) == ("CANCELLED\n", 130)


def test_a_second_interrupt_stops_the_clean_up(home):
    hang = "echo up; sleep 600"
    child = home.start("run", flow(home, hang, **{"finally": [{"run": hang}]}))
    for _ in range(2):
        assert child.stdout.readline() == "up\n"
        child.send_signal(signal.SIGINT)
    assert child.wait() == 130


def test_a_reader_that_stalls_does_not_block_a_cancel(home):
    child = home.start("run", flow(home, "seq 500000; echo >full; sleep 600"))
    home.wait_file("full")
    child.terminate()
    assert child.wait() == 130


def test_a_closed_or_full_stdout_does_not_harm_the_run(home):
    name = flow(home, "seq 200000", "echo >>ran")
    assert home.sh(f"flowctl run {name} | head -n1").stdout == "1\n"
    assert "No space left" in home.sh(f"flowctl run {name} >/dev/full", code=74).stderr
    assert "No space left" in home.sh("flowctl flows >/dev/full", code=74).stderr
    home.sh(f"flowctl run {name} <&- >&- 2>&-")
    assert home.read("ran") == "\n" * 3


def test_following_logs_ends_with_its_reader(home):
    run = home.detach(flow(home, "echo one; sleep 600"))
    assert home.sh(f"flowctl logs {run} --follow | head -n1").stdout == "one\n"
    assert home.json("show", run)["status"] == "RUNNING"


def test_a_while_read_loop_keeps_its_input(home):
    name = flow(home, "cat")
    script = f'seq 3 | while read -r n; do flowctl run {name}; echo "$n"; done'
    assert home.sh(script).stdout == "1\n2\n3\n"


def test_progress_is_not_repeated_after_the_daemon_dies(home):
    child = home.start("run", flow(home, "echo one", f"echo two; {GATE}; echo three"))
    read_until(child.stdout, "two")
    home.kill_daemon()
    home.write("go", "")
    assert child.stdout.read() == "three\n"
    progress = child.stderr.read()
    assert progress.count("step1 succeeded") == progress.count("==> step2\n") == 1


def test_inputs_come_from_flags_files_and_stdin(home):
    name = flow(home, "true", inputs={"n": {"type": "integer"}, "s": {"type": "string"}})
    (home.work / "in.json").write_bytes(b'\xef\xbb\xbf{"n": 1, // one\r\n"s": "x"}')
    run = home.json("run", name, "--input", "@in.json", "-i", "s=[a,b]=c")
    assert run["input"] == {"n": 1, "s": "[a,b]=c"}
    assert home.json("run", name, "--input", "@-", input='{"n": 2}')["input"]["n"] == 2
    assert "UTF-8" in home.ctl("run", name, "-i", b"s=\xff", code=2).stderr
    assert "absent.json" in home.ctl("run", name, "--input", "@absent.json", code=2).stderr


def test_a_refusal_names_the_holder_and_the_time(home):
    holder = home.detach(flow(home, "sleep 600", run_limits={"max_concurrent_runs": 1}))
    refusal = home.ctl("run", "f", code=75).stderr
    assert refusal.startswith("Run limit reached: This flow allows 1 concurrent run(s)")
    assert holder in refusal and holder in home.ctl("limits", "f").stdout
    home.ctl("limits", "f", "--max-concurrent", "0", "--cooldown", "1h")
    refused = home.ctl("run", "f", "--json", code=75)
    assert json.loads(refused.stdout)["error"]["allowed_at"] in refused.stderr


def test_slots_go_in_arrival_order_and_a_waiter_can_give_up(home):
    inputs = {"who": {"type": "string"}}
    limits = {"max_concurrent_runs": 1}
    name = flow(home, f'{GATE}; echo "$INPUT_WHO" >>order', run_limits=limits, inputs=inputs)
    holder = home.detach(name, "-i", "who=holder")
    waiters = []
    for who, *more in ["a"], ["quits"], ["b", "--detach"], ["c"]:
        waiters.append(home.start("run", name, "-i", f"who={who}", "--wait-for-slot", *more))
        assert "waiting for a slot" in read_until(waiters[-1].stderr, holder)
    home.ctl("run", name, "--wait-for-slot=50ms", code=75)
    waiters[1].send_signal(signal.SIGINT)
    assert waiters[1].wait() == 130
    assert len(home.json("runs")) == 1
    home.write("go", "")
    assert [w.wait() for w in waiters] == [0, 130, 0, 0]
    assert home.read("order").split() == ["holder", "a", "b", "c"]
    assert home.json("show", waiters[2].stdout.read().strip())["input"] == {"who": "b"}


def test_a_repeated_key_joins_replays_and_gives_the_result(home):
    name = flow(home, f"echo >>ran; echo early; {GATE}; echo late; exit 3")
    command = ("run", name, "--idempotency-key", "job-7")
    first = home.start(*command)
    until(lambda: home.read("ran"))
    second = home.start(*command)
    assert second.stdout.readline() == "early\n"
    home.write("go", "")
    assert (first.wait(), second.stdout.read(), second.wait()) == (1, "late\n", 1)
    assert home.ctl(*command, code=1).stdout == "early\nlate\n"
    assert ["already exists" in c.stderr.read() for c in (first, second)] == [False, True]
    status, _, headers = home.http(
        "POST", "/v1/runs", {"flow": home.json("show", "last")["flow"], "idempotency_key": "job-7"}
    )
    assert (status, headers["Idempotent-Replayed"]) == (201, "true")
    home.ctl(*command, "-i", "other=1", code=2)
    home.ctl("run", name, "--idempotency-key", "", code=2)
    assert home.read("ran") == "\n"


def test_junit_holds_each_step_and_stays_xml(home):
    bad = {"name": "bad", "run": r"printf '<a> & ]]>\0\033\377'; exit 1"}
    name = flow(home, {"parallel": [{"name": "good", "run": "true"}]}, bad, "true")
    home.ctl("run", name, "--junit", "out/report.xml", code=1, text=False)
    suite = xml.parse(home.work / "out/report.xml").find("testsuite")
    verdicts = {case.get("name"): [child.tag for child in case] for case in suite}
    assert list(verdicts.values()) == [[], ["failure"], ["skipped"]]
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("3", "1", "1")
    assert suite.find(".//failure").text == "<a> & ]]>\ufffd"
    home.ctl("run", "absent", "--junit", "out/report.xml", code=2)
    assert xml.parse(home.work / "out/report.xml").getroot().get("errors") == "1"


def test_on_github_a_parallel_steps_workflow_commands_get_no_name(home):
    script = 'token=made-$FLOW_STEP; echo "::add-mask::$token"; echo "::error::$token"; echo $token'
    name = flow(home, {"parallel": [{"name": n, "run": script} for n in "ab"]})
    lines = home.ctl("run", name, env={"GITHUB_ACTIONS": "true"}).stdout.splitlines()
    rest = [line for line in lines if not line.startswith("::add-mask::")]
    assert len(lines) == 6
    assert sorted(rest) == ["::error::***", "::error::***", "[a] ***", "[b] ***"]
    assert all(line.startswith("[") for line in home.ctl("run", name).stdout.splitlines())


def test_a_masked_value_reaches_githubs_runner_and_nothing_else(home):
    script = f'echo "::add-mask::made-$((6*7))"; echo made-$((6*7)); {GATE}; exit 1'
    name = flow(home, {"parallel": [{"name": "a", "run": script}, {"name": "b", "run": GATE}]})
    env = {"GITHUB_ACTIONS": "true"}
    client = home.start("run", name, "--junit", "report.xml", env=env)
    assert read_until(client.stdout, "[a]") == "::add-mask::made-42\n[a] ***\n"
    home.kill_daemon()
    home.write("go", "")
    assert (client.stdout.read(), client.wait()) == ("", 1)
    shown = [home.ctl(word, "last", "--json", env=env).stdout for word in ("logs", "show")]
    assert "made-42" not in "".join([*shown, client.stderr.read(), home.read("report.xml")])
    home.ctl("daemon", "stop")
    files = [path for path in home.path.rglob("*") if path.is_file()]
    assert [path for path in files if b"made-42" in path.read_bytes()] == []


def test_ci_marks_go_to_stderr_and_stay_text(home):
    name = flow(home, "printf out", r"flowctl step fail $'no\n::warning::x'")
    github = home.ctl("run", name, env={"GITHUB_ACTIONS": "true"}, code=1)
    commands = re.findall(r"^::(\w+)", github.stderr, re.M)
    assert commands == ["group", "endgroup"] * 2 + ["error"]
    gitlab = home.ctl("run", name, env={"GITLAB_CI": "true"}, code=1)
    edges = re.findall(r"section_(start|end):\d+:(\w+)", gitlab.stderr)
    assert [edge for edge, _ in edges] == ["start", "end"] * 2 and edges[0][1] == edges[1][1]
    assert github.stdout == gitlab.stdout == "out"
