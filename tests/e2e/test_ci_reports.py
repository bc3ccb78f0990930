"""What CI services are told: GitHub's folds, annotation and summary, and JUnit's report."""

import shutil

import xml.etree.ElementTree as xml

import pytest

ACTIONS = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"}
FLOW = r"""
    retry: {attempts: 1}
    steps:
      - {name: lint, run: echo untidy; exit 1, continue_on_error: true}
      - name: test
        run: |
          printf '\033[31mFAILED\033[0m 50%%\n'
          echo '::warning::old'; echo 'x ##[warning]older'; echo "::add-mask::$((6*7))xyz"
          flowctl step fail '<b>|`x`'
      - {name: ship, run: "true"}"""


def under_runner(home, script):
    """Runs a script below a process that has the runner's name, and holds its two pipes."""
    runner = home.work / "Runner.Worker"
    if not runner.exists():
        runner.symlink_to(shutil.which("bash"))
    return home.call(runner, "-c", f"{script}; true", env=ACTIONS)


def test_github_gets_one_stream_a_failure_unfolded_and_a_summary(home):
    home.write("ci.yaml", FLOW)
    home.write("summary.md", "earlier\n")
    log = under_runner(home, "flowctl run ci.yaml")
    assert log.stderr == ""
    assert "::group::lint\nuntidy\n::endgroup::\n[lint] untidy\n" in log.stdout
    again = ["FAILED 50%", "::warning::old", "x ## [warning]older", "::add-mask::***"]
    assert "::endgroup::\n" + "".join(f"[test] {line}\n" for line in again) in log.stdout
    annotation = log.stdout.splitlines()[-1]
    assert annotation.startswith("::error title=ci failed at test::<b>|`x`")
    assert "%0A%0AFAILED 50%25%0A::warning::old%0A" in annotation and "42xyz" not in annotation

    summary = home.read("summary.md")
    assert summary.startswith("earlier\n\n### `ci@1`: ❌ failed in ")
    rows = [line.split(" | ") for line in summary.splitlines() if line.startswith("| `")]
    assert [row[1] for row in rows] == ["❌ failed", "❌ failed", "not reached"]
    assert rows[1][3] == r"`<b>\|'x'` |"

    piped = under_runner(home, "flowctl exec -- true; flowctl run ci.yaml | cat > read")
    assert "::group::lint" in piped.stderr and "::group::" not in home.read("read")


@pytest.mark.parametrize("options", ["", "--idempotency-key daemon-runs-it"])
def test_github_gets_a_mask_line_at_the_start_of_a_line(home, options):
    seen = """until flowctl logs "$FLOW_RUN_ID" 2>&1 | grep -q wait; do sleep 0.01; done"""
    script = f'printf "wait... " >&2; {seen}; echo ::add-mask::hunter$((40 + 2))'
    home.write("f.yaml", {"steps": [{"run": script}]})
    lines = under_runner(home, f"flowctl run f.yaml {options}").stdout.splitlines()
    assert [line for line in lines if "hunter42" in line] == ["::add-mask::hunter42"]


def test_junit_has_plain_text_and_blames_only_what_failed_the_run(home):
    def verdicts(name, code):
        home.ctl("run", name, "--junit", "report.xml", code=code)
        cases = xml.parse(home.work / "report.xml").iter("testcase")
        return {case.get("name"): [(e.tag, e.text) for e in case] for case in cases}

    red = verdicts(home.write("ci.yaml", FLOW), 1)
    assert red["lint"] == [("skipped", "untidy\n")]
    ((verdict, output),) = red["test"]
    assert verdict == "failure" and output.startswith("FAILED 50%\n")

    call = {"name": "ci", "flow": "./ci.yaml", "continue_on_error": True, "retry": {"attempts": 1}}
    assert verdicts(home.write("green.json", {"steps": [call]}), 0) == {"ci": [("skipped", output)]}
