"""The README and docs/: their flows run, their commands exist, and their links lead somewhere."""

import json
import os
import re

import pytest
import yaml

from support.home import IN_FLIGHT, ROOT, until
from support.pages import examples

PAGES = [ROOT / f"{name}.md" for name in ("README", "CHANGELOG", "CONTRIBUTING")]
PAGES += sorted((ROOT / "docs").glob("*.md"))


def blocks(language):
    for page in PAGES:
        for number, text in enumerate(examples(page, language), 1):
            yield f"{page.name}-{number}", text


# test_recipes.py runs those with `jobs`, which are GitHub's, and test_guides.py the tutorial's.
FLOWS = {
    name: text
    for name, text in blocks("yaml")
    if "jobs" not in yaml.safe_load(text) and not name.startswith("tutorial")
}


def stand_ins(home, text):
    """Programs that succeed, for the user's own that an example calls."""
    for name in re.findall(r"\./([\w-]+(?:\.\w+)?)", text) + ["bin/make", "bin/git", "bin/python3"]:
        os.chmod(home.work / home.write(name, "#!/bin/sh\n"), 0o755)
    return {"PATH": f"{home.work}/bin:{home.env['PATH']}"}


@pytest.mark.parametrize("name", FLOWS)
def test_a_flow_runs(home, name):
    flow = yaml.safe_load(FLOWS[name])
    file = home.write(
        "example.yaml",
        FLOWS[name] + ("" if flow.keys() & {"steps", "flows"} else "steps: [{run: make}]"),
    )
    if "flows" in flow:
        file += "#" + list(flow["flows"])[-1]
    for source in "src/main.c", "Makefile", "dist/app":
        home.write(source, "")
    if "executor: slurm" in FLOWS[name]:
        home.ctl("validate", file)
        return
    env = {**stand_ins(home, FLOWS[name]), **dict.fromkeys(flow.get("secrets", []), "a-secret")}
    required = [key for key, spec in flow.get("inputs", {}).items() if spec.get("required")]
    home.ctl("apply", file, env=env)
    for pool in re.findall(r"pool: (\w+)", FLOWS[name]):
        home.ctl("pool", "set", pool, "1")
    run = home.detach(
        file, "--no-retry", *(f'--input={{"{key}": "1"}}' for key in required), env=env
    )

    def ended():
        shown = home.json("show", run)
        if shown["status"] == "WAITING_APPROVAL":
            home.ctl("approve", run)
        if shown["status"] == "PAUSED":
            wait = shown["steps"][-1]["waiting"]
            payload = json.dumps(dict.fromkeys(wait.get("inputs", {}), 1))
            address = (wait["signal"], "--correlation", wait["correlation"])
            home.ctl("signal", *address, "--payload", payload)
        return None if shown["status"] in IN_FLIGHT else shown

    shown = until(ended)
    assert shown["status"] == "SUCCEEDED", shown["error"]


def test_the_readmes_one_liner_runs(home):
    (line,) = [text for _, text in blocks("sh") if text.startswith("flowctl exec --name deploy")][
        :1
    ]
    home.sh(line, env=stand_ins(home, line))
    assert home.json("show", "last")["flow"] == "exec:deploy"


def test_each_command_and_flag_in_a_shell_example_exists(home):
    calls = [call for _, text in blocks("sh") for call in re.findall(r"\bflowctl ([a-z].*)", text)]
    assert calls
    for call in calls:
        own = re.split(r" -- | # |[|;)]", call)[0]
        command = re.match(
            r"(?:daemon|deliveries|token|trigger|secret|step|pool) [a-z]+|[a-z]+", own
        )[0]
        manual = home.ctl(*command.split(), "--help").stdout
        assert [flag for flag in re.findall(r"--[a-z-]+", own) if flag not in manual] == [], call


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
