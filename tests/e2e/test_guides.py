"""Follows the tutorial, and the pages for people who come from other tools, as they are written."""

import re

from support.home import ROOT
from support.pages import examples

# What differs from one reading to the next, and between a terminal and a pipe.
VARYING = [
    (r"(?m)^[▸✓✗] ", "==> "),
    (r"\b(trg_\w+|[0-9a-z]{14})\b", "ID"),
    (r"\d{4}-[\d-]+T[\d:.]+Z", "TIME"),
    (r"pid \d+", "pid N"),
    (r"\d+ seconds ago|\d+s ago|just now", "AGO"),
    (r"\b(\d[\d.]*(ms|s|m|h|d))+\b", "DURATION"),
    (r" +", " "),
]


def steady(output):
    for pattern, stand_in in VARYING:
        output = re.sub(pattern, stand_in, output)
    return output


def open_page(home, name):
    """Saves each flow under the name in its first line, and scripts that record their calls."""
    page = ROOT / f"docs/{name}.md"
    for flow in examples(page, "yaml"):
        home.write(flow.split()[1], flow)
    for script in re.findall(r"\./(\w+\.sh)", page.read_text()) + ["bin/make"]:
        home.write(script, '#!/bin/sh\necho "${0##*/}" "$@" $DEPLOY_TOKEN >>calls\n')
        (home.work / script).chmod(0o755)
    home.env["PATH"] = f"{home.work}/bin:{home.env['PATH']}"
    return page


def calls(home):
    return home.read("calls").splitlines()


def test_the_tutorial_prints_what_it_shows(home):
    session = "".join(examples(open_page(home, "tutorial"), "console"))
    code = 0
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", session):
        done = home.call("bash", "-c", f"exec 2>&1; (exit {code}); {command}", code=None)
        assert steady(done.stdout) == steady(shown), command
        code = done.returncode
    assert home.json("trigger", "list") == []


def test_from_cron(home):
    page = open_page(home, "from-cron")
    wrappers = re.findall(r"\| `(flowctl exec .*)` \|", page.read_text())
    home.sh("\n".join(wrappers + examples(page, "sh")))
    assert calls(home) == ["job.sh"] * 6 + ["report.sh"]
    assert [trigger["cron"] for trigger in home.json("trigger", "list")] == ["30 2 * * *"]


def test_from_just(home):
    home.sh(*examples(open_page(home, "from-just"), "sh"))
    assert calls(home) == ["make", "test.sh -k login", "make", "test.sh", "deploy.sh prod"]


def test_from_github_actions(home):
    home.sh(*examples(open_page(home, "from-github-actions"), "sh"))
    expected = ["deploy.sh", *["test.sh mysql"] * 2, *["test.sh pg"] * 2]
    assert sorted(calls(home)) == [f"{call} example-token" for call in expected]
