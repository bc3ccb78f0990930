"""Work that nobody watches, through the real programs."""

import http.server
import json
import os
import threading

from support.home import ROOT, until
from support.hooks import post_hook

EXAMPLES = ROOT / "examples"


def reports(home, count):
    """What the watchdog's runs have said, once there are that many."""
    until(lambda: len(home.json("runs", "--flow", "watchdog")) == count, "the reports")
    runs = [run["id"] for run in home.json("runs", "--flow", "watchdog")]
    home.ctl("wait", *runs)
    return [home.ctl("logs", run, "--step", "report").stdout.strip() for run in reversed(runs)]


def test_the_daily_pipeline_is_backfilled_with_alerts_and_typed_approvals(home):
    home.ctl("apply", EXAMPLES / "watchdog.yaml", EXAMPLES / "daily-pipeline.yaml")
    days = ("backfill", "daily-pipeline", "--from", "2026-03-28", "--to", "2026-03-30T06:00")
    backfill = home.start(*days)
    (asked,) = reports(home, 1)
    assert "Publish the sales of 2026-03-28?" in asked
    first = asked.split()[asked.split().index("approve") + 1]
    home.ctl("reject", first)
    (asked,) = [report for report in reports(home, 3) if "2026-03-29" in report]
    command = asked.partition("Answer with: ")[2]
    assert "must be one of" in home.sh(command, code=2).stderr
    home.kill_daemon()
    home.sh(command.replace("team|everyone", "team"))
    assert backfill.communicate()[0] == "1 succeeded, 1 failed, 0 had already succeeded\n"
    assert backfill.returncode == 1

    retry = home.ctl("retry", first, "--detach").stdout.strip()
    home.wait_status(retry, "WAITING_APPROVAL")
    reports(home, 4)
    home.ctl("approve", retry, "-i", "audience=everyone")
    again = home.json(*days)
    assert [slot["scheduled_at"][8:] for slot in again["slots"]] == [
        "28T06:00:00+02:00",
        "29T06:00:00+03:00",
    ]
    assert not any(slot["started"] for slot in again["slots"])
    assert [match["text"] for match in home.json("logs", "--grep", "^Published")] == [
        "Published 28 sales of 2026-03-28 to everyone",
        "Published 29 sales of 2026-03-29 to team",
    ]
    assert home.json("prune", "--older-than", "0s")["kept_for_flows"] == 3
    assert len(os.listdir(home.path / "state")) == 2
    home.ctl("prune", "--older-than", "0s", "--force")
    assert os.listdir(home.path / "state") == []


def test_the_watchdog_mails_and_posts_a_failure_in_spite_of_a_burst(home):
    posts = []

    class Chat(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Chat) as chat:
        threading.Thread(target=chat.serve_forever, args=[0.01], daemon=True).start()
        home.ctl("secret", "set", "CHAT_URL", input=f"http://127.0.0.1:{chat.server_port}/")
        os.chmod(home.work / home.write("bin/sendmail", "#!/bin/sh\ncat >> mail\n"), 0o755)
        text = (EXAMPLES / "watchdog.yaml").read_text().replace("# secrets:", "secrets:")
        watchdog = home.write("watchdog.yaml", text.replace('MAIL_TO: ""', "MAIL_TO: ops"))
        job = {"triggers": [{"event": "go"}], "run_limits": {"cooldown_seconds": "1h"}}
        job = home.write("job.json", {**job, "steps": [{"sleep_seconds": "1ms"}]})
        home.ctl("apply", watchdog, job, env={"PATH": f"{home.work}/bin:{home.env['PATH']}"})
        for _ in range(40):
            home.http("POST", "/v1/workflows/events", {"type": "go"})
        home.ctl("run", home.write("bad.yaml", "steps: [run: exit 3]"), "--no-retry", code=1)
        said = reports(home, 2)
        chat.shutdown()
    assert sorted(posts) == sorted(said) and "bad failed" in said[1]
    assert "To: ops\nSubject: bad: flow.run.failed\n" in home.read("mail")


def test_a_wait_says_what_it_deleted_and_validate_warns(home):
    steps = [
        {"run": 'touch "$FLOW_SANDBOX_DIR/report.pdf"'},
        {"approval": {}},
        {"run": 'ls "$FLOW_SANDBOX_DIR"'},
    ]
    flow = home.write("f.json", {"steps": steps, "triggers": [{"cron": "0 0 13 * fri"}]})
    warnings = home.ctl("validate", flow).stderr
    assert "$FLOW_STATE_DIR" in warnings and "either" in warnings
    notices = home.wait_status(home.detach(flow), "WAITING_APPROVAL")["notices"]
    assert "belong in $FLOW_STATE_DIR" in notices[0] and "report.pdf" in notices[-1]


def test_a_drain_follows_a_renamed_flow_and_counts_its_earlier_runs(home):
    flow = {"triggers": [{"event": "go"}], "steps": [{"approval": {}}]}
    home.ctl("apply", home.write("f.yaml", {"name": "old", **flow}))
    home.detach("old")
    home.ctl("drain", "old")
    home.ctl("apply", home.write("f.yaml", {"name": "new", **flow}))
    home.ctl("run", "new", "--detach", code=75)
    assert home.json("drain", "new")["in_flight"] == 1
    assert home.json("resume", "new")["drains"] == []


def test_a_drain_counts_the_runs_of_a_namesake_that_it_refuses(home):
    flow = {"name": "dep", "steps": [{"approval": {}}]}
    home.ctl("apply", home.write("named.yaml", {"project": "shop", **flow}))
    home.detach(home.write("loose.yaml", flow))
    assert home.json("drain", "dep", "--project", "shop")["in_flight"] == 1
    home.ctl("run", "loose.yaml", "--detach", code=75)


def test_a_drain_refuses_every_entry_point_and_what_it_refused_is_replayed_in_order(home):
    limits = {"max_concurrent_runs": 1}
    steps = [{"run": 'cat "$FLOW_INPUT" >> seen'}]
    job = home.write(
        "job.json", {"steps": steps, "run_limits": limits, "triggers": [{"event": "go"}]}
    )
    home.ctl("apply", job)
    hook = home.json("trigger", "add", "job", "--webhook", "github")
    nested = [{"approval": {}}, {"run": "flowctl exec -- touch nested"}]
    held = home.detach(home.write("held.json", {"steps": nested}))
    assert home.json("drain", "-m", "moving")["in_flight"] == 1
    home.kill_daemon()

    assert "moving" in home.ctl("run", "job", code=75).stderr
    home.ctl("exec", "--", "true", code=75)
    for number in (1, 2, 1):
        home.ctl("event", "go", "--id", number, "--payload", f'{{"n":{number}}}', code=75)
    assert [post_hook(home, hook, str(n), f'{{"n":{n}}}')[0] for n in (3, 4)] == [429, 429]
    waiter = home.start("drain", "--wait")
    assert "is drained" in waiter.stderr.readline()
    home.ctl("approve", held)
    assert waiter.wait() == 0 and (home.work / "nested").exists()

    assert home.json("resume")["drains"] == []
    assert post_hook(home, hook, "4", '{"n":4}')[0] == 202
    assert len(home.json("deliveries", "replay", "--since", "1h")) == 3
    assert home.json("deliveries", "replay", "--flow", "job") == []
    home.ctl("drain", "job", "--wait")
    assert home.read("seen") == '{"n":4}{"n":1}{"n":2}{"n":3}'


def test_a_hook_body_that_is_too_large_is_logged(home):
    home.serve("--max-hook-bytes", "10")
    home.ctl("apply", home.write("f.yaml", "steps: [run: 'true']"))
    hook = home.json("trigger", "add", "f", "--webhook", "github")
    assert post_hook(home, hook, "1", '{"long": "enough"}')[0] == 413
    (line,) = [line for line in home.log() if line["event"] == "webhook_rejected"]
    assert (line["trigger_id"], line["status"]) == (hook["id"], 413)
