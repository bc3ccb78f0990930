"""`cmake --install` gives a whole product that needs nothing from the checkout."""

import os
from pathlib import Path

import pytest

from support.home import BIN


@pytest.fixture
def prefix(home):
    prefix = home.work / "a prefix"
    home.call(
        "cmake", "--install", BIN.parent, "--prefix", prefix, env={"PATH": os.environ["PATH"]}
    )
    home.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
    return prefix


def test_the_installed_programs_run_an_installed_example(home, prefix):
    example = prefix / "share/doc/flowctl/examples/hello.yaml"
    assert home.call("flowctl", "run", example, "-i", "who=Ada").stdout == "Hello, Ada\n"
    assert Path(f"/proc/{home.daemon_pid()}/exe").readlink() == prefix / "bin/flowd"


def test_manuals_completions_and_schema_go_where_their_readers_look(home, prefix):
    for section, page in ("1", "flowctl"), ("1", "flowd"), ("5", "flow"):
        found = home.call("man", "--manpath", prefix / "share/man", "--where", section, page)
        assert found.stdout == f"{prefix}/share/man/man{section}/{page}.{section}\n"
    for path in (
        "bin/flowctl-remote",
        "share/bash-completion/completions/flowctl",
        "share/fish/vendor_completions.d/flowctl.fish",
        "share/zsh/site-functions/_flowctl",
        "share/flowctl/flow.schema.json",
        "share/doc/flowctl/docs/api.md",
    ):
        assert (prefix / path).stat().st_size > 0
