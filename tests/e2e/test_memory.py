"""What large requests cost the daemon, and that it gives the memory back."""

import contextlib
import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.home import SANITIZED, until
from support.server import ECHO

INPUT_BYTES = 8 << 20

pytestmark = pytest.mark.skipif(
    SANITIZED,
    reason="A sanitizer has an allocator of its own",
)


@pytest.fixture
def megabytes(home):
    """Reads a figure, such as VmRSS, of a daemon that has the flow `echo`."""
    home.ctl("apply", home.write("echo.json", ECHO))
    status = Path(f"/proc/{home.daemon_pid()}/status")
    return lambda name: int(re.search(rf"{name}:\s+(\d+)", status.read_text())[1]) / 1024


def start(home, members):
    return home.http("POST", "/v1/runs?brief=true", '{"flow": "echo", %s}' % members)[:2]


@pytest.mark.parametrize(
    "frame, item, status",
    [
        ('"input": {"a": [%s0]}', "0,", 400),
        ('"input": {"a": [%s0]}', "{},", 400),
        ('"input": {"a": "%s"}', "x", 400),
        ('"input_text": {"a": "[%s0]"}', "0,", 400),
        ('"misspelt": [%s0]', '"abcdefghijklmnopq",', 413),
    ],
)
def test_a_huge_body_is_refused_unparsed_and_without_the_writer(
    home, megabytes, frame, item, status
):
    before = megabytes("VmHWM")
    with contextlib.closing(sqlite3.connect(home.path / "flowd.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        assert start(home, frame % (item * (40_000_000 // len(item))))[0] == status
    assert megabytes("VmHWM") < before + 45


def test_an_input_is_measured_as_it_is_stored_and_not_as_it_is_written(home, megabytes):
    text = '"]}\\' * 1000
    text += "x" * (INPUT_BYTES - len(json.dumps({"a": text}, separators=",:")))
    written = json.dumps({"a": text}, indent=100).replace("x", "\\u0078", 10_000)
    assert start(home, f'"input": {written}')[0] == 201
    with contextlib.closing(sqlite3.connect(home.path / "flowd.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        status, reply = start(home, '"input": ' + written.replace("x", "xx", 1))
    assert (status, reply["error"]["code"]) == (400, "invalid_input")


def test_memory_goes_back_after_a_burst(home, megabytes):
    before = megabytes("RssAnon")
    members = '"input": {"a": [%s0]}, "misspelt": 1' % ('{"b": "c"},' * 100_000)
    members += ', "caller": "%s"' % ("x" * 12_000_000)
    with ThreadPoolExecutor(6) as pool:
        assert {status for status, _ in pool.map(start, [home] * 6, [members] * 6)} == {400}
    assert megabytes("VmHWM") > before + 60
    until(lambda: megabytes("RssAnon") < before + 8, "the memory to go back", seconds=10)
