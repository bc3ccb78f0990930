"""Finding out what was printed, what is running and what is getting worse."""

import json
import re

from support.home import step

TIME = r"\d{4}-\d\d-\d\dT[\d:.]+Z"


def test_logs_have_times_and_can_be_searched(home):
    for name in ("one", "two"):
        script = f"seq 9000; echo 'Disk FULL in {name}' >&2; sleep 0.02; printf end"
        home.ctl("run", home.write(f"{name}.json", {"steps": [{"name": "fill", "run": script}]}))
    pieces = home.json("logs", "last")
    assert pieces[0]["time"] < pieces[-1]["time"]
    stamped = home.ctl("logs", "last", "--timestamps").stdout
    assert re.sub(rf"(?m)^{TIME} ", "", stamped) == home.ctl("logs", "last").stdout
    assert stamped.endswith(f"{pieces[-1]['time']} end")

    second, first = home.json("logs", "--grep", "disk f.ll", "-i", "--since", "1h")
    assert (first["flow"], first["step"], first["stream"]) == ("one", "fill", "stderr")
    shown = home.ctl("logs", "--grep", "FULL", "--flow", "two").stdout
    assert shown == f"{second['run_id']} two/fill: Disk FULL in two\n"
    assert "--limit N gives more" in home.ctl("logs", "last", "--grep", "9$", "-n", 2).stderr
    home.ctl("logs", "--grep", "F.LL", "--fixed", code=1)
    assert "not a regular expression" in home.ctl("logs", "--grep", "(", code=2).stderr

    run, attempt = first["run_id"], first["attempt_id"]
    part = f"/v1/runs/{run}/attempts/{attempt}/log?times=true&bytes=9&from={first['offset']}"
    head, text = home.http("GET", part)[1].split(b"\n", 1)
    assert text.startswith(b"Disk FULL")
    assert json.loads(head)["times"] == [{"offset": first["offset"], "time": first["time"]}]
    found = home.http("GET", f"/v1/logs?grep=%5E1.%24&run={run}&attempt={attempt}&from=42")[1]
    assert [match["text"] for match in found["matches"]] == ["18", "19"]

    home.ctl("backup", "backup.db")
    home.ctl("daemon", "stop")
    home.sh('rm -r "$FLOW_HOME"; mkdir -m 700 "$FLOW_HOME"; cp backup.db "$FLOW_HOME/flowd.db"')
    assert home.ctl("logs", "last", "--timestamps").stdout == stamped


def test_a_matching_line_is_shown_without_its_escape_sequences(home):
    line = r"\033[?25l\033]0;title\a\033[1mfetch\033(B\033[m 1%%\r done\n"
    home.ctl("exec", "--log", "printf", line)
    assert home.ctl("logs", "--grep", "fetch").stdout.endswith(": fetch 1% done\n")


def test_ps_shows_use_and_waits_and_stats_shows_a_pass_on_retry(home):
    hog = "x = b'x' * 80_000_000; print(os.getpid(), file=open('pid', 'w')); open('go').read()"
    members = [
        {"name": "hog", "run": ["/usr/bin/python3", "-c", f"import os; {hog}"]},
        {"name": "gate", "approval": {"message": "Go?"}},
        {"name": "flaky", "run": "test $FLOW_ATTEMPT = 2", "retry": {"backoff_seconds": 0}},
    ]
    home.sh("mkfifo go")
    run = home.detach(home.write("f.json", {"steps": [{"parallel": members}]}))
    pid = int(home.wait_file("pid"))
    now = home.json("ps")
    (live,) = [attempt for attempt in now["attempts"] if attempt["step"] == "hog"]
    assert live["pid"] == pid and live["memory_bytes"] > 80e6
    assert re.search(r"gate .* waits for approval: Go\?", home.ctl("ps").stdout)

    home.write("go", "")
    home.ctl("approve", run)
    (attempt,) = step(home.json("wait", run), "hog")["attempts"]
    assert attempt["peak_memory_bytes"] > 80e6 and attempt["cpu_ms"] > 0
    assert "passed on a retry" in home.ctl("runs", "--since", "1h").stdout
    assert home.json("runs", "--since", "1ms") == []
    assert re.search(r"flaky +1 +100% +1 .*█", home.ctl("stats", "f").stdout)
    home.ctl("stats", "nothing", code=2)


def test_too_large_a_page_names_the_way_to_the_next(home):
    home.ctl("daemon", "start")
    for route, cursor in ("runs", "before"), ("queue", "after"):
        reply = home.http("GET", f"/v1/{route}?limit=1001")[1]
        assert reply["error"]["message"].endswith(f"`next` as '{cursor}'")


def test_a_search_selects_the_steps_that_logs_does(home):
    home.write("kid.yaml", {"steps": [{"name": "c", "run": "echo line c"}]})
    steps = [
        {"name": "g", "parallel": [{"name": "m", "run": "echo line m"}]},
        {"name": "k", "flow": "./kid.yaml"},
    ]
    home.ctl("run", home.write("f.yaml", {"steps": steps}))
    for wanted, found in {"g": "m", "m": "m", "k": "c", "k/c": "c", "c": "c"}.items():
        lines = home.ctl("logs", "last", "--step", wanted, "--grep", "line").stdout.splitlines()
        assert [line[-6:] for line in lines] == [f"line {found}"]
