import json

from samples import ASK, FAIL, PASS, apply, finished, gate

LOG_BYTES = "return document.querySelector('.log').textContent.length"


def box(tab, name):
    return tab.see(name, ".node").rect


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


def test_a_log_follows_in_colour(home, tab):
    # Both a colour's code and a character are cut in two by the wait.
    script = rf"""
        printf 'plain \033[1;31mred\033[0m\n10%%\r90%%\r\n\033]0;title\007\033[3'; {gate("one")}
        printf '2mgr\303'; {gate("two")}
        printf '\274n\033[0m\033[K\n' >&2"""
    apply(home, "job", {"run": script})
    tab.open(f"/runs/{home.detach('job')}")
    red = tab.see("red", ".log span")
    assert red.value_of_css_property("color") == "rgba(255, 128, 135, 1)"
    assert red.value_of_css_property("font-weight") == "700"
    home.write("one", "")
    tab.see("gr", ".log")
    home.write("two", "")
    tab.see_all(".log", ["plain red\n90%\ngrün\n"])
    assert tab.see("grün", ".log span").value_of_css_property("color") == "rgba(95, 220, 152, 1)"
    tab.see("Succeeded", "h1")


def test_a_huge_log_is_paged_and_never_fetched_whole(home, tab):
    flood = (
        f"echo first; {gate('go')}; yes $(printf %099d 0) | head -c 100000000 || true; echo last"
    )
    apply(home, "job", {"run": flood})
    tab.open(f"/runs/{home.detach('job')}")
    tab.see("first", ".log")
    home.write("go", "")
    tab.see("last", ".log")
    tab.see("of 100 MB", ".log-pager")
    assert tab.script(LOG_BYTES) < 200_000

    tab.click("Start")
    tab.see("first", ".log")
    tab.click("Later")
    tab.wait(lambda: "first" not in tab.texts(".log")[0], "the second page")
    tab.click("Earlier")
    tab.see("first", ".log")
    tab.click("End")
    tab.see("last", ".log")
    fetched = "return performance.getEntriesByType('resource').map((e) => e.encodedBodySize)"
    assert sum(tab.script(fetched)) < 30_000_000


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
    home.wait_status(holder, "CANCELLED")
    tab.click("Retry")
    tab.see(f"retry of {run}", ".subtitle")
    tab.click("Approve")
    tab.see("Succeeded", "h1")
    assert home.json("show", "last")["retry_of"] == run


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


def test_the_log_route_gives_exact_parts(home):
    apply(home, "job", {"run": "seq 30000; seq 30001 60000 >&2"})
    whole = "".join(f"{n}\n" for n in range(1, 60001)).encode()
    run = home.json("run", "job")
    route = f"/v1/runs/{run['id']}/attempts/{run['steps'][0]['attempts'][0]['id']}/log"
    # The two streams are separate pipes, so only each one's own order is fixed.
    stored = home.http("GET", f"{route}?bytes=1000000")[1].partition(b"\n")[2][: len(whole)]
    assert sorted(stored) == sorted(whole)
    assert home.http("GET", f"{route}?whole=true")[1] == stored

    for query, offset, size in [
        ("bytes=10", len(whole) - 10, 10),
        ("follow=true", len(whole) - 65536, 65536),
        ("from=0&bytes=1", 0, 1),
        ("from=70001&bytes=100000", 70001, 100000),
        (f"from={len(whole) - 3}", len(whole) - 3, 3),
        ("from=9223372036854775807", len(whole), 0),
    ]:
        head, _, rest = home.http("GET", f"{route}?{query}")[1].partition(b"\n")
        line = stored[:offset].count(b"\n") + 1
        assert json.loads(head) == {
            "event": "output",
            "offset": offset,
            "line": line,
            "bytes": size,
        }
        assert rest == stored[offset : offset + size] + b'{"event":"end"}\n'

    for query in ("bytes=0", "bytes=1048577", "from=-1"):
        assert home.http("GET", f"{route}?{query}")[0] == 400
    assert home.http("GET", route, headers={"X-Flow-Org": "other"})[0] == 404
    assert home.http("GET", route.replace(run["id"], finished(home, "job")))[0] == 404
