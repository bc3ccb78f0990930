"""Certificates, and nginx as the TLS proxy in front of a daemon."""

import re
import shutil
import socket

from support.home import ROOT, until
from support.server import free_port


def documented_site(home, port, upstream):
    """The manual's own nginx configuration, with only its addresses and files changed."""
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.S)[1]
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    return site.replace("127.0.0.1:8080", upstream).replace("/etc/ssl/flowd", str(home.work))


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def make_certificate(home, common_name, alternative_name):
    extension = f"-addext subjectAltName={alternative_name}" if alternative_name else ""
    home.sh(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        f" -subj /CN={common_name} {extension} -keyout key.pem -out cert.pem"
    )


def start_nginx(home, server, idle_timeout="1d"):
    make_certificate(home, "flowd", "IP:127.0.0.1")
    port = free_port()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    site = documented_site(home, port, f"127.0.0.1:{server.port}")
    site = site.replace("proxy_read_timeout 1d", f"proxy_read_timeout {idle_timeout}")
    home.write(
        "nginx.conf",
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {folders} {site} }}",
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    nginx = home.spawn(program, "-p", home.work, "-c", "nginx.conf", "-e", "stderr")
    until(lambda: nginx.poll() is not None or accepts(port), "nginx")
    assert nginx.poll() is None, nginx.stderr.read()
    return f"https://127.0.0.1:{port}"
