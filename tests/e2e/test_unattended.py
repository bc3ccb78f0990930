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


def test_a_hook_body_that_is_too_large_is_logged(home):
    home.serve("--max-hook-bytes", "10")
    home.ctl("apply", home.write("f.yaml", "steps: [run: 'true']"))
    hook = home.json("trigger", "add", "f", "--webhook", "github")
    assert post_hook(home, hook, "1", '{"long": "enough"}')[0] == 413
    (line,) = [line for line in home.log() if line["event"] == "webhook_rejected"]
    assert (line["trigger_id"], line["status"]) == (hook["id"], 413)
