import contextlib
import http.client
import http.server
import os
import threading
from urllib.parse import urlsplit

import pytest

from samples import ASK, PASS, apply
from support.home import until

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"


class Link:
    def __init__(self, home, *options):
        self.home = home
        self.reply = home.json("ui", *options)
        self.port = urlsplit(self.reply["url"]).port
        self.token = self.reply["url"].rpartition("token=")[2]
        self.bearer = {"Authorization": f"Bearer {self.token}"}

    def status(self, method, target, body=None, **headers):
        return self.home.http(method, target, body, {**self.bearer, **headers}, self.port)[0]

    def launch(self, url):
        """Where a launch address leads."""
        return self.home.http("GET", urlsplit(url).path, port=self.port)[2]["Location"]


@contextlib.contextmanager
def other_site():
    """Another program's server on loopback. Gives its address and the headers it has received."""
    received = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(str(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", received
        server.shutdown()


def test_no_route_answers_without_the_token(home):
    link = Link(home)
    api_token = home.json("token", "create", "--scope", "admin")["token"]
    statuses = set()
    for route in home.http("GET", "/v1")[1]["routes"]:
        target = route["path"].replace("{", "").replace("}", "")
        for wrong in ("", "Bearer ", f"Bearer {link.token[:-1]}", f"Bearer {api_token}"):
            statuses.add(link.status(route["method"], target, Authorization=wrong))
    assert statuses == {401, 404, 405}
    assert link.status("GET", "/v1/runs") == 200


def test_a_link_cannot_store_code_or_outlive_itself(home):
    link = Link(home)
    files = {"files": [{"path": str(home.work / "new.yaml"), "text": "steps: [{run: 'true'}]"}]}
    assert link.status("POST", "/v1/runs", files) == 403
    assert link.status("POST", "/v1/flows", files) == 405
    for method, target in [("POST", "/v1/tokens"), ("POST", "/v1/ui"), ("GET", "/v1/secrets")]:
        assert link.status(method, target) == 404
    assert home.json("flows") == []


def test_a_link_expires_and_so_do_its_streams(home, tab):
    apply(home, "job", PASS)
    link = Link(home, "--expires", "3s")
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", link.port)) as connection:
        connection.request("GET", "/v1/changes", headers=link.bearer)
        stream = connection.getresponse()
        assert b"changed" in stream.readline()
        tab.driver.get(link.reply["url"])
        until(lambda: link.status("GET", "/v1/runs") == 401, "the link to expire")
        home.detach("job")
        assert stream.readline() == b""
    tab.click("", ".brand")
    tab.driver.refresh()
    tab.see("This link has expired")


def test_the_token_stays_out_of_files_the_address_and_other_ports(home, tab):
    token = tab.script("return localStorage.token")
    assert len(token) == 32 and tab.path() == "/runs"
    with other_site() as (address, received):
        tab.script("location.assign(arguments[0])", address)
        until(lambda: tab.driver.current_url == address, "the other site")
        assert tab.script("return localStorage.length") == 0
    assert received and not any(word in "".join(received) for word in ("Cookie", tab.origin, token))
    assert any(line["event"] == "dashboard_link_made" for line in home.log())
    files = [path for path in home.path.rglob("*") if path.is_file()]
    assert not any(token.encode() in path.read_bytes() for path in files)

    tab.open("/runs")
    tab.see("No runs yet")
    tab.script("localStorage.clear()")
    tab.driver.refresh()
    tab.see("This page needs its private link")


def test_the_browser_is_opened_without_the_token(home, tab):
    opener = home.work / home.write("bin/xdg-open", '#!/bin/sh\necho "$@" >> opened\n')
    opener.chmod(0o755)
    env = {"PATH": f"{opener.parent}:{home.env['PATH']}"}
    home.ctl("ui", env=env)
    home.ctl("ui", "--no-open", env={**env, "DISPLAY": ":0"})
    printed = home.ctl("ui", "--org", "web", env={**env, "DISPLAY": ":0"}).stdout.strip()
    (opened,) = home.wait_file("opened").splitlines()
    assert printed.startswith(f"{tab.origin}/#/runs?org=web&token=")
    assert printed.rpartition("=")[2] not in opened

    link = Link(home)
    ticket = opened.rpartition("/")[2]
    assert link.status("GET", "/v1/runs", Authorization=f"Bearer {ticket}") == 401
    tab.script("localStorage.clear()")
    tab.driver.get(opened)
    tab.see("flowctl run flow.yaml --org web")
    assert link.launch(opened) == "/"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_gets_nothing_from_the_launch_address(home):
    link = Link(home)
    url = link.reply["launch_url"]
    theirs = home.call("curl", "-qsw", "%{redirect_url}", url, user="nobody", cwd="/")
    assert theirs.stdout == f"http://127.0.0.1:{link.port}/"
    assert "token=" in link.launch(url)


def test_other_hosts_and_origins_are_refused_even_with_the_token(home):
    apply(home, "job", PASS)
    link = Link(home)
    own = f"127.0.0.1:{link.port}"
    start = ("POST", "/v1/runs", {"flow": "job"})
    for host in (f"rebound.test:{link.port}", "127.0.0.1.rebound.test", "localhost:1@x.test", ""):
        assert link.status("GET", "/", Host=host) in (400, 403)
        assert link.status(*start, Host=host) in (400, 403)
    for origin in ("http://site.test", "null", "http://127.0.0.1:1", f"https://{own}"):
        assert link.status(*start, Origin=origin) == 403
    assert home.json("runs") == []
    assert link.status(*start, Origin=f"http://{own}") == 201
    assert link.status(*start, Host="localhost:8700", Origin="http://localhost:8700") == 201


def test_the_browser_holds_the_page_and_other_sites_to_the_policy(tab):
    with other_site() as (address, received):
        send = "return fetch(arguments[0], {mode: 'no-cors'}).then(() => 'sent', () => 'blocked')"
        assert tab.script(send, address) == "blocked" and received == []
        markup = "try { document.body.innerHTML = '<b>' } catch (error) { return error.name }"
        assert tab.script(markup) == "TypeError"

        tab.driver.get(address)
        assert tab.script(send, address) == "sent"
        assert tab.script(send, f"{tab.origin}/main.js") == "blocked"
        tab.complaints()
        frame = (
            "document.body.append(Object.assign(document.createElement('iframe'), arguments[0]))"
        )
        tab.script(frame, {"src": tab.origin})
        until(lambda: "frame-ancestors" in "".join(tab.complaints()), "the frame to be refused")


def test_markup_stays_text_everywhere(home, tab):
    inputs = {"note": {"type": "string", "description": MARKUP, "enum": [MARKUP]}}
    say = {"run": 'echo "$INPUT_NOTE"; echo "key=$INPUT_NOTE" >> "$FLOW_OUTPUT"'}
    ask = {**ASK, "approval": {"message": "${{ input.note }}"}}
    keys = {"inputs": inputs, "description": MARKUP, "run_limits": {"key": "${{ input.note }}"}}
    apply(home, "job", say, ask, **keys)
    run = home.detach("job", "-i", f"note={MARKUP}")

    def shown_as_text(path, *selectors):
        tab.open(path)
        for selector in selectors:
            tab.see("<b>bold</b>", selector)
        assert tab.texts("main :is(img, b)") == [] and tab.driver.title != "run"

    shown_as_text(f"/runs/{run}", ".log", ".question", ".json")
    shown_as_text("/waiting", ".question")
    shown_as_text("/flows", ".detail")
    shown_as_text("/flows/job", ".subtitle", ".hint", "option", "h2 .chip")
    shown_as_text("/flows/job/versions", ".diff")
    shown_as_text("/flows/%3Cb%3Ebold%3C%2Fb%3E", ".empty")
    home.ctl("reject", run, "--comment", MARKUP)
    shown_as_text("/runs", ".detail")
    shown_as_text(f"/runs/{run}", "[role=alert]")
