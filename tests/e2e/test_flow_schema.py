"""Holds the JSON Schema, the reference and the manual page to the checker."""

import json
import re

import jsonschema
import pytest
import yaml

from support.home import ROOT

SCHEMA = json.loads((ROOT / "schema/flow.schema.json").read_text())
PARTS = SCHEMA["definitions"]
STEP = PARTS["step"]["properties"]
RUN = {"run": "true"}


def flow(**keys):
    return {"steps": [RUN], **keys}


def with_step(keys):
    does_something = any(choice["required"][0] in keys for choice in PARTS["step"]["oneOf"])
    return flow(steps=[keys if does_something else {**RUN, **keys}])


# Each mapping of the format: its schema, and a valid flow around given keys.
MAPPINGS = {
    "flow": (SCHEMA, lambda keys: flow(**keys)),
    "step": (PARTS["step"], with_step),
    "loop": (PARTS["step"], lambda keys: with_step({"for_each": [1], **keys})),
    "child": (PARTS["step"], lambda keys: with_step({"flow": "other", **keys})),
    "input": (PARTS["input"], lambda keys: flow(inputs={"a": keys})),
    "run_limits": (PARTS["run_limits"], lambda keys: flow(run_limits=keys)),
    "retry": (PARTS["retry"], lambda keys: flow(retry=keys)),
    "resources": (PARTS["resources"], lambda keys: flow(resources=keys)),
    "service": (
        STEP["service"],
        lambda keys: with_step({"service": {**RUN, "ready": "x", **keys}}),
    ),
    "entry": (PARTS["entry"]["anyOf"][1], lambda keys: {"flows": {"a": {**RUN, **keys}}}),
    "approval": (STEP["approval"], lambda keys: with_step({"approval": keys})),
    "pause": (STEP["pause"], lambda keys: with_step({"pause": {"signal": "s", **keys}})),
    "trigger": (PARTS["trigger"], lambda keys: flow(triggers=[{"event": "e", **keys}])),
}
SCALARS = [None, True, 0, 3.0, -1, 1.5, "", "word", "two words", "1h30m", "5x", "slurm", "integer"]
VALUES = SCALARS + ["${{ input.a }}", [], ["word"], [30, "5m"], [RUN], {}, {"word": 1}]

# Whether these are right depends on other keys, which a schema cannot see: it may accept more.
CONTEXTUAL = {
    "needs",
    "matrix",
    "next",
    "default",
    "enum",
    "timezone",
    "catch_up",
    "events",
    "event",
    "match",
    "on_limit",
}


def problems_of(home, definitions):
    """The checker's messages for each definition."""
    files = [home.write(f"{number}.json", one) for number, one in enumerate(definitions)]
    reply = json.loads(home.ctl("validate", *files, "--json", code=None).stdout)
    problems = reply["error"]["problems"] if "error" in reply else []
    assert len(problems) < 100, "the checker stopped before the last file"
    return [[p["message"] for p in problems if p["file"] == file] for file in files]


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_the_schema_has_the_checkers_keys(home, mapping):
    schema, build = MAPPINGS[mapping]
    definition = build({"zzzzzz": 1})
    [[message]] = problems_of(home, [definition])
    assert set(message.partition("known keys: ")[2].split(", ")) == set(schema["properties"])
    assert not jsonschema.Draft7Validator(SCHEMA).is_valid(definition)


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_the_schema_and_the_checker_agree_on_values(home, mapping):
    schema, build = MAPPINGS[mapping]
    validator = jsonschema.Draft7Validator(SCHEMA)
    keys = {
        "loop": ["max_parallel", "fail_fast", "keep_going"],
        "child": ["input", "run"],
        "entry": ["run", "description"],
    }
    disagreements = []
    for key in keys.get(mapping, schema["properties"]):
        definitions = [build({key: value}) for value in VALUES]
        for value, definition, problems in zip(VALUES, definitions, problems_of(home, definitions)):
            allowed = validator.is_valid(definition)
            if allowed == bool(problems) and not (allowed and key in CONTEXTUAL):
                disagreements.append((key, value, problems))
    assert disagreements == []


def test_the_examples_fit_the_schema():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    flows = [path for path in ROOT.glob("examples/*.yaml") if ".test." not in path.name]
    examples = [*flows, ROOT / "flow.yaml"]
    assert examples
    for example in examples:
        jsonschema.validate(yaml.safe_load(example.read_text()), SCHEMA)


@pytest.mark.parametrize(
    "page, form", [("docs/flow-format.md", r"`{}`"), ("man/flow.5", r"(?m)^\.TP\n\.B.*\b{}\b")]
)
def test_the_references_name_every_key(page, form):
    text = (ROOT / page).read_text()
    keys = {key for schema, _ in MAPPINGS.values() for key in schema["properties"]}
    assert sorted(key for key in keys if not re.search(form.format(key), text)) == []
