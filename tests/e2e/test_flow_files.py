"""The commands that work on a flow's file: validate, graph, init and export."""

import json

import yaml

from support.home import ROOT

ONE_STEP = "steps: [{run: 'true'}]\n"


def test_validate_reports_every_file_and_starts_no_daemon(home):
    good = home.write("good.yaml", ONE_STEP)
    limit = home.write("limit.yaml", "run_limits: {max_concurent_runs: 1}\n" + ONE_STEP)
    comma = home.write("comma.json", '{"steps": []\n "name": "x"}')
    result = home.ctl("validate", limit, good, comma, "absent.yaml", code=2)
    assert "good.yaml: ok" in result.stdout
    assert "limit.yaml:1:14: unknown key 'max_concurent_runs'; did you mean" in result.stderr
    assert "comma.json:2:2: this is not valid JSON" in result.stderr
    assert "absent.yaml: cannot read it: No such file" in result.stderr
    problems = home.json("validate", limit, good, comma, code=2)["error"]["problems"]
    assert [(p["file"], p["line"], p["column"]) for p in problems] == [
        (limit, 1, 14),
        (comma, 2, 2),
    ]
    assert home.json("validate", good) == [
        {"file": good, "name": "good", "valid": True, "steps": 1, "notices": []}
    ]
    assert not home.path.exists()


def test_child_files_are_checked_with_their_parent(home):
    home.write("sub/broken.yaml", "steps: [{rnu: x}, {flow: ../parent.yaml}]")
    home.write("sub/typed.yaml", "inputs: {region: {required: true}}\n" + ONE_STEP)
    parent = """\
        steps:
          - flow: ./sub/broken.yaml
          - flow: ./sub/absent.yaml
          - {flow: sub/typed.yaml, input: {regoin: eu}}
          - flow: ./parent.yaml
        """
    error = home.ctl("validate", home.write("parent.yaml", parent), code=2).stderr
    assert error.count("sub/broken.yaml:1:10: unknown key 'rnu'") == 1
    assert "parent.yaml:3:11: cannot read sub/absent.yaml" in error
    assert "parent.yaml:4:12: typed requires the input 'region'" in error
    assert "parent.yaml:4:36: typed declares no input 'regoin'; did you mean 'region'?" in error


def test_a_flow_can_come_from_a_pipe(home):
    assert home.json("validate", "/dev/stdin", input=ONE_STEP)[0]["name"] == "stdin"
    assert "16 MiB" in home.ctl("validate", "/dev/zero", code=2).stderr
    assert "Is a directory" in home.ctl("validate", ".", code=2).stderr


def test_a_flow_of_100000_steps_is_valid(home):
    steps = [{"run": "true"}] * 100_000
    assert home.json("validate", home.write("long.json", {"steps": steps}))[0]["steps"] == 100_000


def test_graph(home):
    loop = ROOT / "examples/job-loop.yaml"
    assert "next: launch, publish" in home.ctl("graph", loop).stdout
    chart = home.ctl("graph", loop, "--mermaid").stdout
    assert chart.startswith("flowchart TD\n") and "s2 -. goto .-> s0\n" in chart
    assert home.json("graph", loop, "--mermaid")["graph"] == chart


def test_init_writes_a_flow_that_runs_and_overwrites_nothing(home):
    assert home.json("init") == {"file": "flow.yaml", "name": "default"}
    home.ctl("init", "other.json")
    for file in ("flow.yaml", "other.json"):
        assert "Testing" in home.ctl("run", file).stdout
        assert home.json("export", "test")["retry"] == {"attempts": 1}
    home.write("flow.yaml", "mine")
    assert "File exists" in home.ctl("init", code=2).stderr
    assert home.read("flow.yaml") == "mine"


def test_applying_an_export_keeps_the_version(home):
    first = (ROOT / "examples/job-loop.yaml").read_text()
    home.ctl("apply", home.write("job-loop.yaml", first))
    home.ctl("apply", home.write("job-loop.yaml", first + "run_limits: {cooldown_seconds: 1.5}"))
    stored = home.json("export", "job-loop")
    assert stored["run_limits"]["cooldown_seconds"] == 1.5
    exported = home.ctl("export", "job-loop@1").stdout
    assert yaml.safe_load(exported)["steps"] == stored["steps"]
    for text in (exported, json.dumps(stored)):
        home.ctl("apply", home.write("job-loop.yaml", text))
    assert len(home.json("versions", "job-loop")) == 2
    home.ctl("export", "job-loop@3", code=2)


def test_versions_and_outputs_reach_a_child_as_its_declared_types(home):
    child = """\
        inputs: {python: {type: string}, count: {type: integer}}
        steps: [{run: "true"}]
        output: ${{ input }}
        """
    parent = """\
        steps:
          - {name: plan, run: echo count=3 > "$FLOW_OUTPUT"}
          - name: matrix
            for_each: [3.9, 3.10]
            flow: child.yaml
            input: {python: "${{ item }}", count: "${{ steps.plan.output.count }}"}
        output: ${{ steps.matrix.output }}
        """
    home.write("child.yaml", child)
    run = home.json("run", home.write("parent.yaml", parent))
    assert run["output"] == [{"python": "3.9", "count": 3}, {"python": "3.10", "count": 3}]


def test_a_flow_and_its_input_as_powershell_saves_them(home):
    flow = 'inputs: {who: {}}\r\nsteps:\r\n- run: |\r\n    echo "Grüß $INPUT_WHO"\r\n    pwd\r\n'
    (home.work / "größe 2.0.yaml").write_text(flow, encoding="utf-16")
    (home.work / "in.json").write_text('{"who": "Zoë", // her\r\n}\r\n', encoding="utf-16")
    result = home.ctl("run", "größe 2.0.yaml", "--input", "@in.json")
    assert result.stdout == f"Grüß Zoë\n{home.work}\n"
    assert home.json("export", "größe 2.0")["name"] == "größe 2.0"


def test_a_piped_flow_runs_in_the_callers_directory(home):
    home.write("child.yaml", "steps: [{run: pwd}]")
    assert home.ctl("run", "/dev/stdin", input="steps: [{run: pwd}]").stdout == f"{home.work}\n"
    assert home.sh("flowctl run <(echo 'steps: [{flow: child.yaml}]')").stdout == f"{home.work}\n"


def test_applying_a_flow_whose_child_was_edited_is_a_change(home):
    home.write("f.yaml", "steps: [{flow: child.yaml}]")
    for word, changed in [("old", True), ("old", False), ("new", True)]:
        home.write("child.yaml", {"steps": [{"run": f"echo {word}"}]})
        assert home.json("apply", "f.yaml")["changed"] is changed
        assert home.ctl("run", "f").stdout == f"{word}\n"


def test_a_shell_variable_in_data_is_refused_and_can_be_quoted(home):
    mistaken = home.write("f.yaml", 'env: {PATH: "/opt/x/bin:$PATH"}\n' + ONE_STEP)
    assert "write ${{ env.PATH }}" in home.ctl("run", mistaken, code=2).stderr
    steps = [
        {"run": ["echo", "${{ '$HOME' }}", "${{ '~' }}/x"]},
        {"run": ["sh", "-c", "echo $FLOW_STEP"]},
        {"env": {"LATER": "echo ${{ '$FLOW_STEP' }}"}, "run": 'sh -c "$LATER"'},
    ]
    quoted = home.write("g.json", {"steps": steps})
    assert home.ctl("run", quoted).stdout == "$HOME ~/x\nstep2\nstep3\n"


def test_a_schedule_follows_a_posix_tz_or_refuses_it(home):
    preview = ["cron", "@yearly", "--after", "2030-06-01T00:00:00Z", "--count", "1"]
    assert home.ctl(*preview, env={"TZ": "JST-9"}).stdout == "2031-01-01T00:00:00+09:00\n"
    flow = home.write("f.yaml", "triggers: [{cron: '@yearly'}]\n" + ONE_STEP)
    for command in (preview, ["apply", flow]):
        refused = home.ctl(*command, env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}, code=2)
        assert "Set `timezone:`" in refused.stderr
    assert home.json("trigger", "list") == []
    home.ctl("apply", flow, env={"TZ": "JST-9"})
    [trigger] = home.json("trigger", "list")
    assert trigger["next_run_at"].endswith("-12-31T15:00:00.000Z")
