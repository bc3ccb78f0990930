"""What scripts/package builds, from the objects of the build under test."""

import os
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest

from support.home import BIN, ROOT
from support.server import Server
from support.tls import start_nginx


PLACE = "/opt/a $place"

# usage: ROOT FOLDER COMMAND...   The folder is shared, and is the working directory.
ENTER = """
    root=$1 folder=$2; shift 2
    for shared in /proc /dev "${folder%/*}"; do
      mkdir -p "$root$shared"; mount --rbind "$shared" "$root$shared"
    done
    exec unshare --root "$root" --wd "$folder" "$@" """


@pytest.fixture(scope="session")
def packages():
    """The archive and the Debian package."""
    env = {**os.environ, "FLOW_BUILD_DIR": str(BIN.parent)}
    built = subprocess.check_output(ROOT / "scripts/package", env=env, text=True)
    deb, archive = map(Path, re.findall(r"package: (.*) generated", built))
    return archive, deb


@pytest.fixture(scope="session")
def bare_root(packages, tmp_path_factory):
    """A system with no shared library at all: only a static shell, and the archive."""
    root = tmp_path_factory.mktemp("root")
    for folder in "/bin", "/tmp", PLACE:
        Path(f"{root}{folder}").mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), root / "bin")
    subprocess.run([root / "bin/busybox", "--install", root / "bin"], check=True)
    unpack = "tar", "-xf", packages[0], "--strip-components=1", "-C", f"{root}{PLACE}"
    subprocess.run(unpack, check=True)
    return root


@pytest.fixture
def flowctl(home, bare_root):
    """Runs the archive's flowctl in the bare system."""

    def call(*words, **options):
        enter = "unshare", "--map-root-user", "--mount", "sh", "-ec", ENTER, "sh", bare_root
        return home.call(*enter, home.work, f"{PLACE}/bin/flowctl", *words, **options)

    return call


def test_the_archive_runs_flows_and_the_dashboard_in_a_bare_system(home, flowctl):
    flow = """
        shell: sh
        retry: {attempts: 1}
        run_limits: {cooldown_seconds: 1h}
        steps: [run: env; flowctl step finish]"""
    (home.work / "once.yaml").write_text(flow, encoding="utf-16")
    # Detached, the step is the daemon's to start. Attached, it is the caller's.
    run = flowctl("run", "once.yaml", "--detach").stdout.strip()
    flowctl("wait", run)
    assert "Run limit reached" in flowctl("run", "once.yaml", code=75).stderr
    for variables in flowctl("logs", run).stdout, flowctl("exec", "--", "env").stdout:
        assert "FLOW_RUN_ID=" in variables and not re.search("^(LD|GLIBC)_", variables, re.M)

    flowctl("daemon", "restart")
    assert os.readlink(f"/proc/{home.daemon_pid()}/exe").endswith(f"{PLACE}/bin/flowd")
    link = re.search(r"http://\S+", flowctl("ui").stdout)[0]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(link) as page:
        assert b"<script" in page.read()


def test_the_archive_reaches_a_server_over_tls_by_the_systems_certificates(
    home, flowctl, bare_root
):
    server = Server(home)
    env = {"FLOW_SERVER": start_nginx(home, server), "FLOW_TOKEN": server.token()}
    home.ctl("apply", home.write("far.yaml", "steps: [run: echo from afar]"))
    assert "not trusted" in flowctl("run", "far", env=env, code=69).stderr
    fedoras = bare_root / "etc/pki/tls/certs/ca-bundle.crt"
    fedoras.parent.mkdir(parents=True)
    shutil.copy(home.work / "cert.pem", fedoras)
    assert flowctl("run", "far", env=env).stdout == "from afar\n"


def test_the_ci_recipe_installs_the_archive(home, packages):
    script = re.search(r"```bash\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.S)[1]
    env = {"RUNNER_TEMP": str(home.work), "GITHUB_PATH": str(home.work / "path")}
    home.call("bash", "-ec", script, "install", packages[0].parent.as_uri(), env=env)
    installed = Path(home.read("path").strip()) / "flowctl"
    assert home.call(installed, "exec", "--", "echo", "hi").stdout == "hi\n"


def test_the_archive_has_its_libraries_licences(bare_root):
    notices = os.listdir(f"{bare_root}{PLACE}/share/doc/flowctl/licenses")
    for library in "libc6", "libssl3", "libsqlite3-0", "libsodium", "libstdc++6", "zlib1g":
        assert any(name.startswith(library) for name in notices), library


def test_the_debian_package_needs_nothing_from_the_compilers_folder(home, packages):
    home.call("dpkg-deb", "--extract", packages[1], "deb")
    programs = home.work / "deb/usr/bin"
    libraries = re.findall(r"=> (\S+)", home.call("ldd", *programs.iterdir()).stdout)
    assert libraries
    assert [p for p in libraries if not p.startswith(("/lib/", "/usr/lib/", str(programs)))] == []
    assert "libsqlite3-0" in home.call("dpkg-deb", "--field", packages[1], "Depends").stdout
    assert home.call(programs / "flowctl", "exec", "--", "echo", "hi").stdout == "hi\n"
