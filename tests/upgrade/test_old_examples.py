"""What 1.0's README, docs and examples show gives the same results under this version."""

import re
import shutil
import subprocess
import sys

import yaml

from support.home import BIN, IN_FLIGHT, until

STAND_IN = '#!/bin/sh\necho "${0##*/} $*"\n'
COMMANDS = r"(?m)^flowctl (?:limits|trigger|deliveries|event|token|exec --name deploy) .*"


def blocks(sources, language):
    for page in sources / "README.md", *sorted(sources.glob("docs/*.md")):
        yield from re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def add_stand_ins(home, text):
    """For the user's own programs that an example calls. Each prints its arguments."""
    for name in *re.findall(r"\./([\w-]+\.sh)", text), "tools/make", "tools/git":
        (home.work / home.write(name, STAND_IN)).chmod(0o755)
    home.env["PATH"] = f"{home.work}/tools:{home.env['PATH']}"


def outcome(home, file, org):
    """What a user sees of a flow's run, without its ids, times and sizes."""
    flow = yaml.safe_load(home.read(file))
    env = {"FLOW_ORG": org, **dict.fromkeys(flow.get("secrets", []), "a-secret")}
    required = [key for key, spec in flow.get("inputs", {}).items() if spec.get("required")]
    run = home.detach(file, "--no-retry", *(f"-i{key}=1" for key in required), env=env)

    def ended():
        shown = home.json("show", run, env=env)
        if shown["status"] == "WAITING_APPROVAL":
            home.ctl("approve", run, env=env)
        return None if shown["status"] in IN_FLIGHT else shown

    shown = until(ended)
    steps = [(s["name"], s["kind"], s["status"], s["output"]) for s in shown["steps"]]
    log = sorted(home.ctl("logs", run, env=env).stdout.splitlines())
    seen = repr([shown["status"], shown["input"], shown["output"], sorted(steps, key=repr), log])
    return re.sub(r"'at': '[^']*'|\d+ bytes", "", seen)


def test_each_flow_of_the_docs_does_the_same(home, upgrade, released_sources):
    texts = [t for t in blocks(released_sources, "yaml") if not re.search("jobs:|slurm", t)]
    assert len(texts) >= 9
    add_stand_ins(home, "".join(texts))
    files = [
        home.write(f"example{n}.yaml", text + ("" if "steps:" in text else "steps: [run: make]"))
        for n, text in enumerate(texts)
    ]
    before = {file: outcome(home, file, "old") for file in files}
    upgrade()
    assert {file: outcome(home, file, "new") for file in files} == before
    assert all(seen.startswith("['SUCCEEDED'") for seen in before.values())


def test_each_example_keeps_its_version(home, upgrade, released_sources):
    shutil.copytree(released_sources / "examples", home.work, dirs_exist_ok=True)
    files = sorted(home.work.glob("*.yaml"))
    names = [flow["name"] for flow in home.json("apply", *files)]
    before = [home.json("export", name) for name in names]
    upgrade()
    assert [flow["changed"] for flow in home.json("apply", *files)] == [False] * len(files)
    assert [home.json("export", name) for name in names] == before


def test_the_commands_of_the_docs_still_succeed(home, released_sources):
    calls = [c for text in blocks(released_sources, "sh") for c in re.findall(COMMANDS, text)]
    assert len(calls) >= 12
    add_stand_ins(home, "".join(calls))
    home.ctl(
        "apply", *(home.write(f"{n}.yaml", "steps: [run: make]") for n in ("deploy", "report"))
    )
    for call in calls:
        home.sh(call)


def test_the_releases_own_tests_of_its_examples_pass(released_sources, tmp_path):
    files = [f"e2e/test_{name}.py" for name in ("docs", "examples", "recipes")]
    pytest = sys.executable, "-B", "-m", "pytest", "-q", f"--basetemp={tmp_path}/theirs"
    env = {"FLOW_BIN": str(BIN)}
    subprocess.run([*pytest, *files], cwd=released_sources / "tests", env=env, check=True)
