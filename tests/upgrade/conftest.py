"""These tests need release 1.0, which the first run builds from git: a few minutes' work.

FLOW_RELEASED_BIN may name a folder that has its three programs already.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.home import BIN, ROOT

RELEASED = Path(subprocess.check_output(ROOT / "scripts/build-released", text=True).strip())
RELEASED_BIN = Path(os.environ.get("FLOW_RELEASED_BIN") or RELEASED / "bin")


def install(programs, folder):
    """As a package manager does: a process of the old version keeps its own file."""
    for name in "flowctl", "flowctl-remote", "flowd":
        (folder / name).unlink(missing_ok=True)
        shutil.copy(programs / name, folder)


@pytest.fixture
def released_sources():
    return RELEASED / "source"


@pytest.fixture
def upgrade(home):
    """Gives the home 1.0's programs. Calling the result installs this version over them."""
    home.bin = home.work.parent / "bin"
    home.bin.mkdir()
    home.env["PATH"] = home.env["PATH"].replace(str(BIN), str(home.bin))
    install(RELEASED_BIN, home.bin)
    assert home.ctl("--version").stdout == "flowctl 1.0.0\n"
    yield lambda: install(BIN, home.bin)
    shutil.rmtree(home.bin)
