"""flowctl --server, directly and through nginx with TLS."""

import contextlib
import signal
import socket
import ssl

import pytest
from support.server import ECHO, Server
from support.tls import make_certificate, start_nginx

GATED = {
    "name": "gated",
    "run_limits": {"max_concurrent_runs": 1},
    "steps": [{"run": 'echo "before${MINE-}"; until [ -e go ]; do sleep 0.02; done; echo after'}],
}


def remote(server, url=None, scopes="read,run"):
    """The environment of a caller that has no home of its own."""
    return {
        "FLOW_SERVER": url or server.url,
        "FLOW_TOKEN": server.token(scopes),
        "FLOW_HOME": "/nonexistent",
        "SSL_CERT_FILE": str(server.home.work / "cert.pem"),
        "MINE": "leaked",
    }


def test_a_run_streams_through_nginx_and_survives_the_daemons_death(home):
    server = Server(home, "--trusted-proxy", "127.0.0.1")
    env = remote(server, start_nginx(home, server))
    home.ctl("apply", home.write("gated.json", GATED))
    untrusting = {**env, "SSL_CERT_FILE": "/dev/null"}
    assert "certificate" in home.ctl("flows", env=untrusting, code=69).stderr

    client = home.start("run", "gated", env=env)
    assert client.stdout.readline() == "before\n"
    assert "Run limit reached" in home.ctl("run", "gated", env=env, code=75).stderr
    home.kill_daemon()
    home.serve("--listen", f"127.0.0.1:{server.port}")
    home.write("go", "")
    assert (client.stdout.read(), client.wait()) == ("after\n", 0)
    assert [run["status"] for run in home.json("runs", env=env)] == ["SUCCEEDED"]


@pytest.mark.parametrize(
    "host, alternative_name, trusted",
    [
        ("localhost", "DNS:localhost", True),
        ("localhost", "DNS:other.example", False),
        ("localhost", "IP:127.0.0.2", False),
        ("localhost", None, False),
        ("LocalHost", "DNS:localHOST", True),
        ("127.0.0.1", "IP:127.0.0.1", True),
        ("127.0.0.1", "IP:127.0.0.2", False),
        ("127.0.0.1", "DNS:other.example", False),
    ],
)
def test_a_matching_common_name_earns_no_token(home, host, alternative_name, trusted):
    make_certificate(home, host, alternative_name)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(home.work / "cert.pem", home.work / "key.pem")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        url = f"https://{host}:{listener.getsockname()[1]}"
        env = {"FLOW_TOKEN": "s3cret", "SSL_CERT_FILE": "cert.pem"}
        client = home.start("--server", url, "flows", env=env)
        received = b""
        with contextlib.suppress(ssl.SSLError, ConnectionError):
            with tls.wrap_socket(listener.accept()[0], server_side=True) as connection:
                received = connection.recv(4096)
    if trusted:
        assert b"Bearer s3cret" in received
    else:
        assert (received, client.wait()) == (b"", 69)
        assert "subjectAltName" in client.stderr.read()


def next_request(listener):
    """The next connection to a listener, and the head of the request on it."""
    listener.settimeout(30)
    connection = listener.accept()[0]
    return connection, read_head(connection)


def read_head(connection):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        assert (byte := connection.recv(1))
        head += byte
    return head.decode()


def reply(connection, status, headers="", body=""):
    with connection:
        text = f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}"
        connection.sendall(text.encode())


NO_FLOWS = 200, "Content-Type: application/json\r\n", '{"flows": []}'


@pytest.mark.parametrize("host", ["Flows.Test", "[FD00::a]"])
def test_a_proxy_gets_its_password_and_the_server_its_token(home, host):
    make_certificate(home, "flowd", "DNS:flows.test,IP:fd00::a,DNS:localhost")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(home.work / "cert.pem", home.work / "key.pem")
    names = []
    tls.sni_callback = lambda _socket, name, _context: names.append(name)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://me:p%40ss@localhost:{proxy.getsockname()[1]}"
        env = {"FLOW_TOKEN": "s3cret", "SSL_CERT_FILE": "cert.pem", "HTTPS_PROXY": address}
        client = home.start("--server", f"https://{host}", "flows", env=env)
        reply(next_request(proxy)[0], 503)
        tunnel, head = next_request(proxy)
        assert head.startswith(f"CONNECT {host.lower()}:443 ") and "s3cret" not in head
        assert "Proxy-Authorization: Basic bWU6cEBzcw==" in head
        tunnel.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        secure = tls.wrap_socket(tunnel, server_side=True)
        head = read_head(secure)
        assert f"Host: {host.lower()}\r" in head and "s3cret" in head and "Proxy" not in head
        assert names == [None if "[" in host else host.lower()]
        reply(secure, *NO_FLOWS)
        assert client.wait() == 0

        client = home.start("--server", "https://other.test", "flows", env=env)
        tunnel, _ = next_request(proxy)
        tunnel.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with contextlib.suppress(ssl.SSLError, ConnectionError):
            assert tls.wrap_socket(tunnel, server_side=True).recv(1) == b""
        assert "subjectAltName" in client.stderr.read()

        client = home.start("--server", f"https://{host}", "flows", env=env)
        reply(next_request(proxy)[0], 407)
        said = client.stderr.read()
        assert "(HTTPS_PROXY): the proxy wants a user" in said and "p%40ss" not in said

        client = home.start("--server", f"http://{host}:81", "flows", env={"http_proxy": address})
        connection, head = next_request(proxy)
        assert head.startswith(f"GET http://{host.lower()}:81/v1/flows") and "bWU6cEBzcw==" in head
        reply(connection, *NO_FLOWS)
        assert client.wait() == 0


def test_a_proxys_503_is_retried_and_its_redirect_is_named(home):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        words = "--server", f"http://127.0.0.1:{proxy.getsockname()[1]}", "flows"
        client = home.start(*words)
        reply(next_request(proxy)[0], 503, "Content-Type: text/html\r\n", "<h1>No upstream</h1>")
        reply(next_request(proxy)[0], *NO_FLOWS)
        assert client.wait() == 0
        client = home.start(*words)
        reply(next_request(proxy)[0], 301, "Location: https://flows.test/v1/flows\r\n")
        assert "redirects to 'https://flows.test/v1/flows'" in client.stderr.read()


def test_a_remote_wait_outlasts_many_broken_connections(home):
    server = Server(home)
    home.ctl("apply", home.write("echo.json", ECHO))
    run = home.json("run", "echo")["id"]
    env = remote(server)
    home.kill_daemon()
    with socket.create_server(("127.0.0.1", server.port)) as broken:
        broken.settimeout(30)
        client = home.start("wait", run, env=env)
        for _ in range(6):
            broken.accept()[0].close()
    home.serve("--listen", f"127.0.0.1:{server.port}")
    assert client.wait() == 0


def test_an_interrupt_withdraws_a_wait_and_cancels_a_run(home):
    env = remote(Server(home))
    home.ctl("apply", home.write("gated.json", GATED))
    running = home.start("run", "gated", env=env)
    assert running.stdout.readline() == "before\n"
    queued = home.start("run", "gated", "--wait-for-slot", env=env)
    assert "Run limit reached" in queued.stderr.readline()
    for client in (queued, running):
        client.send_signal(signal.SIGINT)
        assert client.wait() == 130
    assert [run["status"] for run in home.json("runs")] == ["CANCELLED"]


def test_stdin_and_files_reach_a_remote_daemon(home):
    env = remote(Server(home), scopes="admin")
    home.ctl("secret", "set", "KEY", input="value", env=env)
    flow = {"secrets": ["KEY"], "steps": [{"run": 'test "$KEY" = value'}]}
    home.ctl("run", home.write("check.json", flow), "--no-retry", env=env)


def test_a_remote_caller_is_told_what_is_wrong(home):
    server = Server(home)
    env = remote(server)
    home.write("echo.json", ECHO)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{silent.getsockname()[1]}"
        for change, words, code, message in [
            ({"FLOW_TOKEN": ""}, ["flows"], 2, "set FLOW_TOKEN"),
            ({"FLOW_TOKEN": "wrong"}, ["flows"], 2, "unknown or revoked"),
            ({"FLOW_TOKEN": "a\nb"}, ["flows"], 2, "control character"),
            ({"FLOW_SERVER": "127.0.0.1"}, ["flows"], 2, "http[s]://"),
            ({"FLOW_SERVER": closed}, ["flows"], 69, "nothing answers"),
            ({}, ["run", "echo.json"], 2, "admin"),
            ({}, ["daemon", "stop"], 2, "daemon's own machine"),
        ]:
            assert message in home.ctl(*words, env={**env, **change}, code=code).stderr
    home.ctl("flows", env={**env, "FLOW_TOKEN": f"\ufeff{env['FLOW_TOKEN']} \r"})


def test_commands_that_need_no_daemon_ignore_the_server(home):
    env = {"FLOW_SERVER": "not an address"}
    home.write("echo.json", ECHO)
    for words in ["init"], ["validate", "echo.json"], ["graph", "echo.json"], ["cron", "@daily"]:
        home.ctl(*words, env=env)
    home.ctl("flows", env=env, code=2)
