"""Schedules, events and webhooks, through the real programs."""

import base64
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from urllib.parse import urlencode

import pytest

from support.home import ROOT, until
from support.hooks import post_hook, signed
from support.server import Server

EVENTS = "/v1/workflows/events"


def apply_gate(home, **keys):
    """A flow whose runs hold their slots until they are cancelled."""
    flow = {"name": "gate", "steps": [{"pause": {"signal": "go"}}], **keys}
    return home.ctl("apply", home.write("gate.json", flow))


def add(home, *flags, **options):
    return home.json("trigger", "add", "gate", *flags, **options)


def test_every_entry_point_races_for_a_limit_of_two(home):
    server = Server(home)
    apply_gate(home, run_limits={"max_concurrent_runs": 2})
    token, hook = server.token(), add(home, "--webhook", "standard")
    add(home, "--event", "go")
    moment = time.time() + 1
    for _ in range(3):
        add(home, "--at", datetime.fromtimestamp(moment, timezone.utc).isoformat())
    callers = {
        "cli": lambda n: home.ctl("run", "gate", "--detach", code=None).returncode,
        "api": lambda n: server.http(token, "POST", "/v1/runs", {"flow": "gate"})[0],
        "event": lambda n: server.http(token, "POST", EVENTS, {"type": "go"})[0],
        "webhook": lambda n: post_hook(home, hook, str(n), port=server.port)[0],
    }

    def race(kind, number):
        time.sleep(max(0, moment - time.time()))
        return kind, callers[kind](number)

    with ThreadPoolExecutor(20) as pool:
        replies = Counter(pool.map(race, list(callers) * 5, range(20)))
    until(lambda: len(home.json("deliveries")) == 13, "the schedules")

    runs = Counter(run["trigger"] for run in home.json("runs"))
    assert runs.total() == 2
    codes = {"cli": (0, 75), "api": (201, 429), "event": (202, 429), "webhook": (202, 429)}
    for kind, (started, refused) in codes.items():
        assert (replies[kind, started], replies[kind, refused]) == (runs[kind], 5 - runs[kind])
    refusals = home.json("deliveries", "--outcome", "refused")
    assert Counter(refusal["kind"] for refusal in refusals) == Counter(
        event=5 - runs["event"], webhook=5 - runs["webhook"], at=3 - runs["schedule"]
    )
    for refusal in refusals:
        assert refusal["status"] == 429
        assert refusal["message"].startswith("Run limit reached: This flow allows 2 concurrent")

    def skips():
        return [line["reason"] for line in home.log() if line["event"] == "schedule_run_skipped"]

    until(lambda: skips() == ["run_limit"] * (3 - runs["schedule"]), "the log")


@pytest.mark.parametrize("scheme", ["standard", "github", "sapiom"])
def test_a_webhook_starts_one_run_for_each_signed_id(home, scheme):
    apply_gate(home)
    hook = add(home, "--webhook", scheme)
    body = '{"city":  "Rīga ✓"}\r\n'
    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(lambda _: post_hook(home, hook, "a%41", body), range(10)))
    assert Counter((status, reply["duplicate"]) for status, reply, _ in replies) == {
        (202, False): 1,
        (202, True): 9,
    }
    (run,) = post_hook(home, hook, "aA", body)[1]["run_ids"]
    assert home.json("show", run)["input"] == {"city": "Rīga ✓"}

    tampered = home.http("POST", hook["path"], "{ }", signed(hook, "b", "{}"))
    unknown = post_hook(home, {**hook, "path": hook["path"] + "x"}, "b")
    assert tampered[0] == 401 and tampered[:2] == unknown[:2]
    assert post_hook(home, hook, "b", "[]")[0] == post_hook(home, hook, "b", "{")[0] == 400
    if scheme != "github":
        assert post_hook(home, hook, "b", age=400)[0] == 401
    assert len(home.json("runs")) == 2


def test_a_secret_is_shown_once_sealed_and_rotated(home):
    apply_gate(home)
    first = add(home, "--webhook", "standard", "--name", "in")
    second, third = (home.json("trigger", "rotate", "in") for _ in range(2))
    statuses = [post_hook(home, hook, str(n))[0] for n, hook in enumerate([first, second, third])]
    assert statuses == [401, 202, 202]
    assert "secret" not in home.json("trigger", "show", "in")
    stored = b"".join(file.read_bytes() for file in home.path.glob("flowd.*") if file.is_file())
    assert third["secret"].encode() not in stored
    home.ctl("trigger", "remove", "in")
    assert post_hook(home, third, "9")[0] == 401
    assert len(home.json("deliveries", "--trigger", first["id"])) == 2


def test_deliveries_say_why_and_can_be_replayed(home):
    apply_gate(home, run_limits={"max_concurrent_runs": 1})
    hook = add(home, "--webhook", "github", "--github-event", "push", "--match", "ref=main")
    main = '{"ref": "main"}'
    assert post_hook(home, hook, "1", main, event="ping")[1]["run_ids"] == []
    post_hook(home, hook, "2", main, event="issues")
    post_hook(home, hook, "3", '{"ref": "dev"}')
    (run,) = post_hook(home, hook, "4", main)[1]["run_ids"]
    status, reply, headers = post_hook(home, hook, "5", main)
    assert (status, reply["error"]["blocking_runs"]) == (429, [run])
    assert int(headers["Retry-After"]) > 0
    table = home.ctl("deliveries").stdout
    for reason in ["A ping", "'issues' is not one of: push", "does not match", "429 refused"]:
        assert reason in table
    home.ctl("deliveries", "replay", 5, code=75)
    home.ctl("cancel", run)
    home.wait_status(run, "CANCELLED")
    replayed = home.json("deliveries", "replay", 5)
    assert home.json("show", replayed["run_id"])["input"] == {"ref": "main"}
    page = home.http("GET", "/v1/deliveries?flow=gate&limit=2&before=5")[1]
    assert ([entry["id"] for entry in page["deliveries"]], page["next"]) == ([4, 3], 3)


def test_rates_and_sizes(home):
    limits = ["--events-per-ip", 9, "--events-per-org", 3, "--unmatched-events-per-org", 1]
    home.serve(*limits, "--hooks-per-ip", 6, "--requests-per-hook", 2)
    apply_gate(home)
    add(home, "--event", "go")

    def outcome(status, reply, headers):
        if status == 429:
            assert 0 < int(headers["Retry-After"]) <= 60
            return reply["error"]["limit"]
        return reply.get("outcome", status)

    def send(kind, org="default"):
        return outcome(*home.http("POST", EVENTS, {"type": kind}, {"X-Flow-Org": org}))

    def too_long(path, size):
        return outcome(*home.http("POST", path, headers={"Content-Length": str(size + 1)}))

    assert [send("no"), send("no")] == ["unmatched", "unmatched_events_per_org"]
    assert [send("go"), send("go"), send("go")] == ["matched", "matched", "events_per_org"]
    assert [send("go", "other"), send("flow.run.failed"), send("")] == ["unmatched", 400, 400]
    assert [too_long(EVENTS, 256 << 10), send("go", "third")] == [413, "events_per_ip"]

    hook = add(home, "--webhook", "sapiom")
    senders = [{**hook, "secret": "wrong"}] * 2 + [hook] * 3
    seen = [outcome(*post_hook(home, sender, str(n))) for n, sender in enumerate(senders)]
    assert seen == [401, 401, "matched", "matched", "requests_per_hook"]
    assert [too_long(hook["path"], 1 << 20) for _ in range(2)] == [413, "hooks_per_ip"]
    assert len(home.json("deliveries")) == 5


def test_an_organization_sees_only_its_own(home):
    server = Server(home)
    apply_gate(home)
    trigger = add(home, "--event", "go")
    home.ctl("event", "go")
    other, own = server.token(org="other"), server.token()
    assert server.http(other, "GET", "/v1/triggers")[1] == {"triggers": []}
    assert server.http(other, "GET", "/v1/deliveries")[1]["deliveries"] == []
    for route in [f"/v1/triggers/{trigger['id']}", "/v1/deliveries/1"]:
        assert [server.http(token, "GET", route)[0] for token in (own, other)] == [200, 404]
    assert server.http(other, "POST", "/v1/deliveries/1/replay")[0] == 404
    assert server.http(own, "POST", "/v1/triggers", {"flow": "gate", "event": "x"})[0] == 403
    assert server.http(None, "POST", EVENTS, {"type": "go"})[0] == 401


def test_a_schedule_says_when_nothing_would_serve_it(home):
    applied = apply_gate(home, triggers=[{"name": "leap", "cron": "0 0 29 2 *"}])
    assert "flowctl daemon install" in applied.stderr
    yearly = ["trigger", "add", "gate", "--cron", "@yearly"]
    assert "flowctl daemon install" in home.ctl(*yearly).stderr
    home.ctl("daemon", "install")
    assert home.ctl(*yearly).stderr == ""
    in_kolkata = home.json(*yearly, env={"TZ": "Asia/Kolkata"})
    assert in_kolkata["next_run_at"].endswith("-12-31T18:30:00.000Z")
    assert home.json("trigger", "pause", "leap")["next_run_at"] is None
    assert "paused" in home.ctl("trigger", "list").stdout


def test_an_unnamed_trigger_stays_itself_when_the_list_changes(home):
    def by_cause():
        return {each[each["kind"]]: each for each in home.json("trigger", "list")}

    kept = [{"cron": "@yearly"}, {"webhook": "standard"}]
    apply_gate(home, triggers=[{"cron": "@monthly"}, {"webhook": "github"}, *kept])
    home.ctl("trigger", "pause", "cron1")
    before = by_cause()
    apply_gate(home, triggers=kept)
    assert {cause: (each["id"], each["status"]) for cause, each in by_cause().items()} == {
        cause: (before[cause]["id"], "active") for cause in ("@yearly", "standard")
    }
    twins = {"triggers": [{"webhook": "github"}] * 2, "steps": [{"run": "true"}]}
    assert "'name'" in home.ctl("validate", home.write("twins.json", twins), code=2).stderr


def test_running_a_file_says_that_its_triggers_are_off(home):
    flow = home.write("a.yaml", "triggers: [{name: go, event: go}]\nsteps: [{run: 'true'}]")
    assert "flowctl apply" in home.ctl("run", flow).stderr
    assert home.json("trigger", "list") == []
    home.ctl("apply", flow)
    assert "flowctl apply" not in home.ctl("run", flow).stderr


def test_cron_and_mistakes_need_no_daemon(home):
    when = ["--timezone", "Europe/Berlin", "--after", "2030-03-30T12:00:00Z", "--count", 2]
    lines = home.ctl("cron", "30 2 * * *", *when).stdout
    assert lines == "2030-03-31T03:00:00+02:00\n2030-04-01T02:30:00+02:00\n"
    assert "never" in home.ctl("cron", "0 0 30 2 *", code=2).stderr
    for flags in [[], ["--cron", "@daily", "--timezone", "Mars"], ["--event", "sapiom.x"]]:
        home.ctl("trigger", "add", "gate", *flags, code=2)
    assert home.daemon_pid() is None


def test_the_watchdog_example_reports_a_failure(home):
    home.ctl("apply", ROOT / "examples/watchdog.yaml")
    flow = home.write("bad.yaml", "steps: [{name: oops, run: exit 3}]")
    failed = home.json("run", flow, "--no-retry", code=1)["id"]
    (report,) = home.json("runs", "--flow", "watchdog")
    home.ctl("wait", report["id"])
    expected = f"bad failed at oops with StepFailedError: flowctl logs {failed}\n"
    assert home.ctl("logs", report["id"]).stdout == expected


def test_an_event_sent_during_a_pause_can_be_sent_again(home):
    flow = {"triggers": [{"name": "t", "event": "e"}], "steps": [{"run": "true"}]}
    home.ctl("apply", home.write("f.yaml", flow))
    home.ctl("trigger", "pause", "t")
    assert home.json("event", "e", "--id", "1")["run_ids"] == []
    home.ctl("trigger", "resume", "t")
    assert len(home.json("event", "e", "--id", "1")["run_ids"]) == 1
    assert home.json("event", "e", "--id", "1")["duplicate"]


def test_a_one_time_schedule_that_cannot_start_stays_active(home):
    flow = {"secrets": ["UNSET"], "triggers": [{"at": "2020-01-01T00:00:00Z"}]}
    home.ctl("apply", home.write("f.yaml", {**flow, "steps": [{"run": "true"}]}))
    until(lambda: home.json("deliveries", "--outcome", "failed"))
    assert home.json("trigger", "list")[0]["status"] == "active"


NIGHTLY = {"triggers": [{"cron": "0 3 * * *"}], "steps": [{"run": "true"}]}


@pytest.mark.parametrize("first", [{}, {"TZ": "Europe/Riga"}])
def test_applying_again_keeps_the_zone_and_reports_the_path(home, first):
    home.ctl("apply", home.write("f.yaml", NIGHTLY), env=first)
    before = home.json("trigger", "list")
    said = home.ctl("apply", "f.yaml", env={"TZ": "Asia/Tokyo", "PATH": "/opt/bin"}).stderr
    assert home.json("trigger", "list") == before
    assert "not in TZ=Asia/Tokyo" in said and "PATH='/opt/bin'" in said


def test_renaming_an_applied_flow_moves_its_schedule(home):
    home.ctl("apply", home.write("f.yaml", {"name": "old", **NIGHTLY}))
    home.ctl("limits", "old", "--max-concurrent", "1")
    (before,) = home.json("trigger", "list")
    home.ctl("apply", home.write("f.yaml", {"name": "new", **NIGHTLY}))
    assert home.json("trigger", "list") == [{**before, "flow": "new"}]
    assert home.json("limits", "new")["pinned"]["max_concurrent_runs"] == 1

    home.write("f.yaml", {"name": "other", "steps": [{"run": "false"}]})
    assert "--force" in home.ctl("apply", "f.yaml", code=2).stderr
    home.ctl("apply", "f.yaml", "--force")
    assert home.json("trigger", "list") == []


def test_an_event_that_its_subscriber_could_not_take_keeps_its_id_free(home):
    flow = {"secrets": ["KEY"], "triggers": [{"event": "e"}], "steps": [{"run": "true"}]}
    home.ctl("apply", home.write("f.yaml", flow))
    assert home.json("event", "e", "--id", "1")["run_ids"] == []
    home.ctl("secret", "set", "KEY", input="a-long-value")
    assert len(home.json("event", "e", "--id", "1")["run_ids"]) == 1
    assert home.json("event", "e", "--id", "1")["duplicate"]


def test_hooks_take_a_senders_secret_and_githubs_form(home):
    apply_gate(home, project="shop")
    first, second = ("whsec_" + base64.b64encode(byte * 24).decode() for byte in (b"1", b"2"))
    hook = add(home, "--webhook", "standard", "--secret-stdin", input=first + "\r\n")
    assert "secret" not in hook and hook["project"] == "shop"
    assert post_hook(home, {**hook, "secret": second}, "a")[0] == 401
    rotate = ("trigger", "rotate", hook["id"], "--secret-stdin")
    assert "base64" in home.ctl(*rotate, input="not base64!", code=2).stderr
    assert second not in home.ctl(*rotate, input=second).stdout
    assert [post_hook(home, {**hook, "secret": s}, s)[0] for s in (first, second)] == [202, 202]

    github = add(home, "--webhook", "github", "--secret-stdin", input="our own")
    form = urlencode({"payload": '{"text": "a+b & ü 100%"}'})
    status, receipt, _ = post_hook(home, {**github, "secret": "our own"}, "b", form)
    assert status == 202
    assert home.json("show", receipt["run_ids"][0])["input"] == {"text": "a+b & ü 100%"}
    assert {delivery["project"] for delivery in home.json("deliveries")} == {"shop"}
