"""`flowctl test`."""

import json
import re
import signal
from xml.etree import ElementTree

import pytest

from support.home import ROOT, alive

SCHEMA = json.loads((ROOT / "schema/flow-test.schema.json").read_text())

FLOW = """\
    inputs: {token: {secret: true, required: true}, count: {type: integer, default: 1}}
    secrets: [KEY]
    steps:
      - {name: build, run: touch ran, next: [build, ship], timeout_seconds: 1m}
      - name: checks
        fail_fast: true
        parallel: [{name: lint, run: touch ran}, {name: unit, run: touch ran}]
      - {name: gate, if: 'test -n "${GATED-}"', approval: {timeout_seconds: 1d}}
      - name: ship
        for_each: [eu, us]
        max_parallel: 2
        flow: ./child.yaml
        input: {region: "${{ item }}"}
      - {name: note, run: [echo, "${{ input.count }}"], stdin: "${{ steps.ship.output }}"}
    finally: [{name: tidy, run: touch ran}]
    output: ${{ steps.build.output }}
    """
CHILD = """\
    inputs: {region: {enum: [eu, us]}}
    steps: [{name: push, run: touch ran, retry: {attempts: 2, backoff_seconds: 5}}]
    """


def write_cases(home, *cases, flow=FLOW):
    home.write("f.yaml", flow)
    home.write("child.yaml", CHILD)
    home.write("f.test.yaml", "tests:\n" + "".join(f"  - {{{case}}}\n" for case in cases))


def test_mocks_and_expectations_that_hold(home):
    write_cases(
        home,
        "expect: {ran: [build, unit, lint, ship/push, note], skipped: [gate], elapsed: 0s}",
        "mock: {build: {takes: 1h}}, expect: {error: StepTimeoutError, elapsed: 8m30s}",
        "mock: {build: [{goto: build}, {goto: ship}]}, expect: {ran: [build, build, ship, note]}",
        "mock: {build: {finish: true}}, expect: {ran: [build, tidy]}",
        "mock: {build: {fail: no luck}}, expect: {error: {message: luck, step: build}}",
        "mock: {build: [{retry: 7s}, {}]}, expect: {attempts: {build: 2}, elapsed: 7s}",
        "mock: {build: {pause: done, signal: {a: 1, b: 2}, after: 9d}},"
        " expect: {output: {signal: {a: 1}}, elapsed: 9d}",
        "mock: {lint: {fail: x, takes: 1s}, unit: {takes: 9m}}, expect: {error: x, elapsed: 1s}",
        "env: {GATED: 1}, mock: {gate: {approve: false}}, expect: {error: ApprovalRejectedError}",
        "env: {GATED: 1}, mock: {gate: {if: false}}, expect: {skipped: gate}",
        "mock: {gate: {if: true}}, expect: {error: PauseTimeoutError, elapsed: 1d}",
        "mock: {ship/push: [{exit: 1}, {}]}, expect: {attempts: {ship/push: 2}, elapsed: 5s}",
        "input: {count: 3}, mock: {ship: {output: 1}, 'ship[1]': {output: [2]}}, expect: {stdin:"
        " {note: [1, [2]]}, args: {note: [echo, 3]}, input: {'ship[1]': {region: us}}}",
        "mock: {ship: {exit: 3}}, expect: {error: ChildRunFailedError, attempts: {note: 0}}",
        "input: {count: many}, expect: {error: invalid_input}",
        "env: {USER: null}, expect: {env: {build: {KEY: test-secret-KEY, USER: null}}}",
    )
    scratch = home.work / "tmp"
    scratch.mkdir()
    done = home.ctl("test", env={"KEY": "the real one", "TMPDIR": str(scratch)})
    assert done.stdout.endswith("16 passed, 0 failed\n")
    assert not (home.work / "ran").exists() and not home.path.exists()
    assert list(scratch.iterdir()) == []


def test_each_wrong_expectation_fails_and_says_why(home):
    failures = {
        "mock: {build: {exit: 1}}, expect: {skipped: gate}": ("status", "SUCCEEDED", "FAILED, w"),
        "expect: {error: Step}": ("error", "Step", "no error"),
        "expect: {output: {a: 1}}": ("output", '{"a":1}', '{"a":null}'),
        "expect: {ran: [build, ship, note]}": ("ran", "[build, ship, note]", "[build, checks, s"),
        "expect: {skipped: ship/push}": ("skipped: ship/push", "it does not run", "it ran"),
        "expect: {attempts: {ship: 2}}": ("attempts of ship[0]", "2", "1"),
        "expect: {env: {lint: {FLOW_STEP: a}}}": ("env of lint", '{"FLOW_STEP":"a"}', '{"FLOW'),
        "expect: {args: {note: [echo]}}": ("args of note", '["echo"]', '["echo","1"]'),
        "expect: {elapsed: 1s}": ("elapsed", "1s", "0s"),
        "starts: [0, 0], expect: {admitted: [true, false]}": ("admitted", "[true, false]", "[t"),
        "mock: {gate: {if: true}}, expect: {status: FAILED}": ("Nothing answers 'gate'",),
        "mock: {build: {pause: x}}, expect: {error: x}": ("Nothing answers 'build'",),
        "mock: {'ship[2]': {}}, expect: {elapsed: 0}": ("'ship' has no item [2]",),
    }
    write_cases(home, *failures)
    report = home.json("test", "f.yaml", "--junit", "out/report.xml", code=1)
    for case, (message, *values) in zip(report["cases"], failures.values(), strict=True):
        [failure] = case["failures"]
        assert failure["message"].startswith(message) and case["timeline"]
        if values:
            assert failure["expected"] == values[0] and failure["got"].startswith(values[1])
    junit = ElementTree.parse(home.work / "out/report.xml")
    assert len(junit.findall("testsuite/testcase/failure")) == len(failures)
    assert home.json("test", "-k", "case 9", code=1)["cases"][0]["line"] == 10
    assert "no case has" in home.ctl("test", "-k", "none", code=2).stderr


def test_an_endless_loop_is_stopped_and_spoils_no_other_case(home):
    write_cases(
        home,
        "mock: {a: {goto: a}}, expect: {status: FAILED}",
        "expect: {error: x}",
        "mock: {b: {output: {n: 1}}}, expect: {output: {n: 1}}",
        flow="steps: [{name: a, run: x, next: [a]}, {name: b, flow: stored}]\n"
        "output: ${{ steps.b.output }}",
    )
    endless, unmocked, mocked = home.json("test", code=1)["cases"]
    assert "stopped as endless" in endless["failures"][0]["message"]
    assert len(endless["timeline"]) < 100
    assert "stored flow 'stored'" in unmocked["failures"][0]["message"]
    assert mocked["passed"]


def test_requests_wait_in_line_and_steps_for_a_pool(home):
    write_cases(
        home,
        "starts: [0, 1, 2], mock: {a: {takes: 5}}, expect: {admitted: [true, false, true]}",
        "mock: {a: {takes: 5}}, expect: {elapsed: 5}",
        "pools: {db: 1}, mock: {a: {takes: 5}}, expect: {elapsed: 10}",
        flow="run_limits: {max_concurrent_runs: 1, on_limit: latest}\n"
        "steps: [{name: a, run: x, pool: db, for_each: [1, 2], max_parallel: 2}]",
    )
    home.ctl("test")


def test_a_file_of_several_flows(home):
    home.write(".env", "FROM_FILE=yes\n")
    write_cases(
        home,
        "flow: ci, mock: {lint: {takes: 5}}, expect: {ran: [lint, unit], elapsed: 5}",
        "flow: ci, mock: {unit/unit: {exit: 1}}, expect: {error: ChildRunFailedError}",
        "flow: unit, args: [a], expect: {args: {unit: [a]}, env: {unit: {FROM_FILE: 'yes'}}}",
        "flow: web, mock: {use: {takes: 9}}, expect: {elapsed: 9}",
        flow="""\
        dotenv: .env
        flows:
          lint: x
          unit: x "$@"
          ci: {needs: [lint, unit]}
          web: {steps: [{service: {run: x, ready: x}}, {name: use, run: x}]}
        """,
    )
    home.ctl("test")
    plan = home.json("run", "f.yaml#ci", "--dry-run")
    assert [step["script"] for step in plan["steps"] if "script" in step] == ["x", 'x "$@"']


def test_a_wrong_file_is_refused_whole(home):
    problems = {
        "mock: {biuld: {}}, expect: {status: FAILED}": "did you mean 'build'?",
        "expect: {attempts: {push: 1}}": "did you mean 'ship/push'?",
        "expect: {skipped: ['build[0]']}": "has no such items",
        "name: idle": "expects nothing",
        "mock: {gate: {exit: 1}}, expect: {elapsed: 1}": "its mock takes approve",
        "mock: {build: {after: 1}}, expect: {elapsed: 1}": "a command's time is 'takes'",
        "real: build, mock: {build: {exit: 1}}, expect: {elapsed: 1}": "listed under 'real'",
        "mock: {ship: {}, ship/push: {}}, expect: {elapsed: 1}": "is mocked whole",
        "input: {cuont: 1}, expect: {elapsed: 1}": "did you mean 'count'?",
        "starts: [0, 1], expect: {admitted: [true]}": "each of the 2 'starts'",
        "flow: other, expect: {elapsed: 1}": "has no flow 'other'",
    }
    write_cases(home, *problems)
    for command in ("test", "validate"):
        lines = home.ctl(command, "f.test.yaml", code=2).stderr.splitlines()
        for number, (line, problem) in enumerate(zip(lines, problems.values(), strict=True), 2):
            assert line.startswith(f"f.test.yaml:{number}:") and problem in line


@pytest.mark.parametrize(
    "part, case",
    [
        ("case", "zz: 1, expect: {elapsed: 0}"),
        ("mock", "mock: {build: {zz: 1}}, expect: {elapsed: 0}"),
        ("expect", "expect: {zz: 1}"),
        ("error", "expect: {error: {zz: 1, type: a}}"),
        ("start", "starts: [{zz: 1}], expect: {elapsed: 0}"),
    ],
)
def test_the_schema_and_the_page_have_the_checkers_keys(home, part, case):
    write_cases(home, case.replace("zz", "zzzzzz"))
    keys = home.ctl("test", code=2).stderr.strip().partition("known keys: ")[2].split(", ")
    assert set(keys) == set(SCHEMA["definitions"][part]["properties"])
    page = (ROOT / "docs/testing.md").read_text()
    assert [key for key in keys if not re.search(rf"[`{{]{key}[`:]", page)] == []


def test_the_pages_example_passes_and_fails_as_shown(home):
    blocks = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.S)
    home.write("release.yaml", blocks[0])
    home.write("release.test.yaml", blocks[1])
    home.ctl("test")
    home.write("release.test.yaml", blocks[1].replace("2d30s", "2d"))
    assert home.ctl("test", code=1).stdout == blocks[3]


def test_a_real_step_shows_its_output_and_ends_with_the_test(home):
    write_cases(
        home,
        "real: bad, expect: {elapsed: 0}",
        "real: slow, expect: {elapsed: 0}",
        flow="steps: [{name: bad, run: 'seq 20000; echo oh no; exit 3'},"
        " {name: slow, run: 'echo $$ > pid; exec sleep 100'}]",
    )
    test = home.start("test")
    pid = int(home.wait_file("pid"))
    assert any("| oh no" in line for line in test.stdout)
    test.send_signal(signal.SIGINT)
    assert test.wait() == 130 and not alive(pid)


def test_time_passes_beside_a_real_service(home):
    write_cases(
        home,
        "real: web, mock: {check: [{exit: 1}, {takes: 1m}]}, expect: {elapsed: 1m5s}",
        flow="steps: [{name: web, service: {run: 'echo $$ > pid; sleep 600', ready: test -s pid}},"
        " {name: check, run: x, retry: {backoff_seconds: 5}}]",
    )
    home.ctl("test")
    assert not alive(int(home.read("pid")))
