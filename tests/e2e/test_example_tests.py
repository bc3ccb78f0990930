"""The test files of examples/."""

import json
import shutil

import jsonschema
import yaml

from support.home import ROOT

EXAMPLES = ROOT / "examples"
SCHEMA = json.loads((ROOT / "schema/flow-test.schema.json").read_text())

# For each example: a piece of it, and a slip that still makes a valid flow.
MISTAKES = {
    "build-and-test": ("retry: {attempts: 1}", ""),
    "ci-matrix": ("!= SUCCEEDED", "= SUCCEEDED"),
    "count-primes": ("NF == 2", "NF <= 2"),
    "daily-pipeline": ("day=${slot:0:10}", "day=$(date -I)"),
    "deploy-region": ("attempts: 5", "attempts: 4"),
    "fan-out": ("max_parallel: 4", "max_parallel: 1"),
    "hello": ("max_concurrent_runs: 1", "max_concurrent_runs: 2"),
    "job-loop": ("SCORE >= INPUT_TARGET", "SCORE > INPUT_TARGET"),
    "release": ("= prod ]", "= production ]"),
    "watchdog": ('[ -n "$INPUT_RUN_ID" ]; then', '[ -n "$INPUT_RUN_ID" ] then'),
}


def test_each_example_passes_its_tests_and_fails_them_with_a_mistake(home):
    names = {path.name.partition(".")[0] for path in EXAMPLES.glob("*.yaml")}
    assert names == set(MISTAKES)
    report = home.json("test", EXAMPLES)
    assert {case["file"] for case in report["cases"]} == {
        f"{EXAMPLES}/{n}.test.yaml" for n in names
    }
    for name, (right, wrong) in MISTAKES.items():
        jsonschema.validate(yaml.safe_load((EXAMPLES / f"{name}.test.yaml").read_text()), SCHEMA)
        flow = shutil.copytree(EXAMPLES, home.work / name) / f"{name}.yaml"
        assert right in flow.read_text()
        flow.write_text(flow.read_text().replace(right, wrong))
        home.ctl("test", flow, code=1)
