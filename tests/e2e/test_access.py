"""Tokens, metrics, and other users of the machine."""

import os
import pwd
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from support.home import BIN, Home
from support.server import ECHO, Server

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="acts as the user nobody")


def test_a_token_is_shown_once_stored_hashed_and_revoked_at_once(home):
    server = Server(home)
    made = home.json("token", "create", "--org", "web", "--name", "ci")
    token = made.pop("token")
    assert (made["org"], made["scopes"]) == ("web", ["read", "run"])
    assert home.json("token", "list") == []
    assert home.json("token", "list", "--all") == [made]
    files = [path for path in home.path.rglob("*") if path.is_file()]
    assert not any(token.encode() in path.read_bytes() for path in files)

    home.kill_daemon()
    server = Server(home)
    assert server.http(token, "GET", "/v1/runs")[0] == 200
    home.ctl("token", "revoke", "ci", code=2)
    home.ctl("token", "revoke", made["id"])
    status, _, headers = server.http(token, "GET", "/v1/runs")
    assert (status, headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_bad_token_is_not_made(home):
    home.ctl("token", "create", "--name", "ci", "--scope", "signal,approve", "--scope", "read")
    for words, message in [
        (["--name", "ci"], "already called 'ci'"),
        (["--name", "a b"], "cannot name a token"),
        (["--scope", "write"], "no scope 'write'"),
        (["--scope", ""], "no scope ''"),
        (["--org", "a/b"], "cannot name an organization"),
    ]:
        assert message in home.ctl("token", "create", *words, code=2).stderr
    assert [t["scopes"] for t in home.json("token", "list")] == [["read", "signal", "approve"]]


def test_only_an_admin_token_chooses_its_organization(home):
    server = Server(home)
    home.ctl("apply", home.write("echo.json", ECHO), "--org", "shared")
    for scopes, org in (("run", "own"), ("admin", "named")):
        token = server.token(scopes, "own")
        body, headers = {"flow": "shared/echo"}, {"X-Flow-Org": "named"}
        assert server.http(token, "POST", "/v1/runs", body, headers)[1]["org"] == org


def test_metrics_count_one_organizations_runs_and_satisfy_promtool(home):
    server = Server(home)
    limited = {"run_limits": {"max_concurrent_runs": 1}, "steps": [{"pause": {"signal": "go"}}]}
    home.wait_status(home.detach(home.write("held.json", limited)), "PAUSED")
    home.ctl("run", "held", code=75)
    for org in ("default", "default", "other"):
        home.ctl("run", home.write("echo.json", ECHO), "--org", org)
    page = server.http(server.token("read"), "GET", "/metrics")[1].decode()
    assert {
        'flowd_runs_in_flight{org="default",flow="held",project="",status="PAUSED"} 1',
        'flowd_runs_refused_total{org="default",flow="held",project="",'
        'limit="max_concurrent_runs"} 1',
        'flowd_runs_ended_total{org="default",flow="echo",project="",status="SUCCEEDED"} 2',
    } <= set(page.splitlines())
    assert "other" not in page
    home.call("promtool", "check", "metrics", input=page)


def test_a_home_that_others_can_write_is_refused_and_a_readable_one_is_closed(home):
    home.path.mkdir()
    home.path.chmod(0o777)
    assert "other users can write" in home.ctl("flows", code=69).stderr
    assert "other users can write" in home.call(BIN / "flowd", code=69).stderr
    assert list(home.path.iterdir()) == []
    home.path.chmod(0o755)
    home.ctl("run", home.write("echo.json", ECHO))
    shared = [path for path in [home.path, *home.path.iterdir()] if path.stat().st_mode & 0o077]
    assert shared == []


@pytest.fixture
def public_home():
    """A home in a folder that, like /tmp, anyone can enter and write."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o1777)
    home = Home(folder)
    yield home
    home.close()
    shutil.rmtree(folder)


def as_nobody():
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [], "cwd": "/"}


@needs_root
def test_another_user_reaches_neither_state_nor_socket(public_home):
    home = public_home
    home.ctl("run", home.write("echo.json", ECHO))
    socket = home.path / "flowd.sock"
    curl = ["curl", "-s", "--noproxy", "*", "--unix-socket", socket, "http://localhost/v1/runs"]
    assert "denied" in home.call("cat", home.path / "flowd.db", code=1, **as_nobody()).stderr
    home.call(*curl, code=7, **as_nobody())
    home.path.chmod(0o755)
    socket.chmod(0o777)
    assert "serves only the user" in home.call(*curl, **as_nobody()).stdout


@needs_root
@pytest.mark.parametrize("planted", ['mkdir -m 700 "$FLOW_HOME"', 'ln -s work "$FLOW_HOME"'])
def test_a_home_that_another_user_planted_is_refused(public_home, planted):
    home = public_home
    home.sh(planted, **as_nobody())
    assert "belongs to another user" in home.ctl("flows", code=69).stderr
    assert "belongs to another user" in home.call(BIN / "flowd", code=69).stderr
    assert list(home.path.iterdir()) == []


@needs_root
def test_a_socket_that_another_user_serves_is_sent_nothing(public_home):
    home = public_home
    home.path.mkdir()
    home.path.chmod(0o777)
    listen = (
        "import socket, sys; s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); s.listen();"
        "print(flush=True); print(s.accept()[0].recv(100))"
    )
    planter = home.spawn(sys.executable, "-c", listen, home.path / "flowd.sock", **as_nobody())
    planter.stdout.readline()
    home.path.chmod(0o700)
    assert "served by another user" in home.ctl("flows", code=69).stderr
    assert planter.stdout.read() == "b''\n"


def test_a_leaked_token_is_revoked_by_itself_and_never_echoed(home):
    token = home.json("token", "create", "--org", "web")["token"]
    assert home.json("token", "revoke", token)["org"] == "web"
    assert home.json("token", "list", "--all") == []
    assert token not in home.ctl("token", "revoke", token, code=2).stderr
