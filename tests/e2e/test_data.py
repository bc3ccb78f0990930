"""What a command is given, and what becomes of its values."""

import json
import os

from support.home import step

HOSTILE = "a \"b\" 'c'\n$(touch x) `touch x` ${{ run.id }} é"


def test_an_input_reaches_the_command_as_its_exact_bytes(home):
    flow = home.write(
        "f.yaml",
        """
        inputs: {v: {type: string}}
        steps:
          - run: printf '%s|%s|' "$INPUT_V" "$V"
            env: {V: "${{ input.v }}"}
          - run: [printf, "%s|", "${{ input.v }}"]
          - {run: [cat], stdin: "${{ input.v }}"}
        """,
    )
    assert home.ctl("run", flow, "-i", f"v={HOSTILE}").stdout == "|".join([HOSTILE] * 4)
    assert not (home.work / "x").exists()


def test_a_wrong_input_is_refused_before_a_run_exists(home):
    flow = home.write("f.json", {"inputs": {"n": {"type": "integer"}}, "steps": [{"run": "true"}]})
    assert "integer" in home.ctl("run", flow, "-i", "n=many", code=2).stderr
    home.ctl("run", flow, "-i", "m=1", code=2)
    assert home.json("runs") == []


def test_a_large_input_comes_whole_by_file_and_stdin_but_is_never_cut_into_a_variable(home):
    size = 1 << 20
    home.write("in.json", {"v": "x" * size})
    steps = [
        {"run": 'wc -c < "$FLOW_INPUT"'},
        {"run": "wc -c", "stdin": "${{ input.v }}"},
        {"name": "variable", "run": 'echo "$INPUT_V"'},
    ]
    flow = home.write("f.json", {"inputs": {"v": {"type": "string"}}, "steps": steps})
    result = home.ctl("run", flow, "--input", "@in.json", code=1)
    assert result.stdout.split() == [str(size + len('{"v":""}')), str(size)]
    assert "$FLOW_INPUT" in step(home.json("show", "last"), "variable")["error"]["message"]


def test_an_oversized_output_fails_its_step_by_name(home):
    script = '{ printf k=; head -c 1048576 /dev/zero | tr "\\0" x; } > "$FLOW_OUTPUT"'
    run = home.json(
        "run", home.write("f.json", {"steps": [{"name": "big", "run": script}]}), code=1
    )
    assert (run["error"]["step"], run["error"]["type"]) == ("big", "StepOutputError")


def test_a_command_gets_its_callers_environment_across_a_restart_and_none_is_stored_in_clear(home):
    flow = home.write(
        "sub/f.yaml",
        """
        steps:
          - pause: {signal: go}
          - cwd: deeper
            run: test "$MINE" = "$(printf 'in%s' visible)-$(printf '\\377')" && umask && pwd -P
          - run: echo "$FLOW_CALLER_DIR $FLOW_NAME $FLOW_STEP $FLOW_ORG ${LATER-unset}"
        """,
    )
    (home.work / "sub/deeper").mkdir()
    run = home.detach(flow, env={"MINE": os.fsdecode(b"invisible-\xff")}, umask=0o027)
    home.kill_daemon()
    for path in filter(lambda p: p.is_file(), home.path.rglob("*")):
        assert b"invisible" not in path.read_bytes(), path
    home.ctl("signal", "go", "--run", run, env={"LATER": "set"})
    home.ctl("wait", run)
    assert home.ctl("logs", run).stdout.splitlines() == [
        "0027",
        str(home.work / "sub/deeper"),
        f"{home.work} f step3 default unset",
    ]


def test_a_run_over_the_api_gets_only_the_baseline_of_apply(home):
    flow = home.write("f.json", {"steps": [{"run": 'echo "$TZ ${OTHER-unset}"'}]})
    home.ctl("apply", flow, env={"TZ": "Asia/Tokyo", "OTHER": "set"})
    run = home.http("POST", "/v1/runs?wait=true", {"flow": "f"})[1]
    assert home.ctl("logs", run["id"]).stdout == "Asia/Tokyo unset\n"


def test_a_stored_secret_is_masked_everywhere_but_in_later_steps(home):
    flow = home.write(
        "f.yaml",
        """
        secrets: [TOKEN]
        steps:
          - {name: a, run: 'echo "is $TOKEN"; echo "t=$TOKEN" >> "$FLOW_OUTPUT"'}
          - {run: 'echo "$T" > real', env: {T: "${{ steps.a.output.t }}"}}
        output: {t: "${{ steps.a.output.t }}"}
        """,
    )
    assert "TOKEN" in home.ctl("run", flow, code=2).stderr
    home.ctl("secret", "set", "TOKEN", input="s3cr3t-value\n")
    assert home.ctl("run", flow).stdout == "is ***\n"
    assert home.read("real") == "s3cr3t-value\n"
    assert home.json("show", "last")["output"] == {"t": "***"}
    for path in filter(lambda p: p.is_file(), home.path.rglob("*")):
        assert b"s3cr3t-value" not in path.read_bytes(), path
    home.ctl("run", flow, "--org", "other", code=2)


def test_editing_or_deleting_files_does_not_change_a_run_under_way(home):
    home.write("kid.json", {"steps": [{"run": "echo old"}]})
    flow = home.write("f.json", {"steps": [{"pause": {"signal": "go"}}, {"flow": "./kid.json"}]})
    run = home.detach(flow)
    home.ctl("apply", home.write("kid.json", {"steps": [{"run": "echo new"}]}))
    (home.work / flow).unlink()
    home.ctl("signal", "go", "--run", run)
    home.ctl("wait", run)
    assert home.ctl("logs", run).stdout == "old\n"


def test_another_interpreter_runs_the_script(home):
    flow = home.write("f.json", {"steps": [{"shell": "perl", "run": 'print 6 * 7, "\\n";'}]})
    assert home.ctl("run", flow).stdout == "42\n"


def test_directives_need_no_daemon(home):
    flow = home.write(
        "f.yaml",
        """
        steps:
          - name: a
            next: [c]
            run: |
              echo > started; until [ -e go ]; do sleep 0.01; done
              flowctl step goto c; echo > ended
          - {name: b, run: "false"}
          - {name: c, run: flowctl step fail "as asked"}
        """,
    )
    run = home.detach(flow)
    home.wait_file("started")
    home.kill_daemon()
    home.write("go", "")
    home.wait_file("ended")
    assert home.daemon_pid() is None
    error = json.loads(home.ctl("wait", run, "--json", code=1).stdout)["error"]
    assert error == {"type": "StepFailedError", "message": "as asked", "step": "c"}


def test_a_child_gets_the_env_of_its_step_and_group_but_not_of_the_flow(home):
    home.write("child.yaml", "{env: {C: child}, steps: [{run: 'echo $A $B $C [$D]'}]}")
    flow = home.write(
        "f.yaml",
        """
        env: {D: flow}
        steps:
          - env: {A: group, B: group}
            parallel:
              - {for_each: [item], flow: ./child.yaml, env: {B: "${{ item }}", C: step}}
        """,
    )
    assert home.ctl("run", flow).stdout.endswith(" group item child []\n")


def test_a_secret_stays_masked_in_the_runs_that_a_step_starts(home):
    home.write("inner.yaml", "steps: [{run: 'echo $KEY'}]")
    flow = home.write(
        "f.yaml",
        """
        secrets: [KEY]
        steps:
          - run: flowctl run inner.yaml -i "key=$KEY"
          - run: test "$(flowctl exec -- sh -c 'echo $0; echo $0 >&2' "$KEY")" = "$KEY"
        """,
    )
    home.ctl("run", flow, "--no-retry", env={"KEY": "hunter2-hunter2"})
    command, inner, _ = home.json("runs")
    assert inner["input"] == {"key": "***"}
    assert home.ctl("logs", inner["id"]).stdout == "***\n"
    assert home.ctl("logs", command["id"]).stderr == "***\n"
    files = [path for path in home.path.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def test_a_shell_may_mark_the_scripts_place_as_in_github_actions(home):
    steps = [{"shell": "bash -u {0}", "run": 'false; test -f "$0" && echo file'}]
    assert home.ctl("run", home.write("f.json", {"steps": steps}), "--no-retry").stdout == "file\n"


def test_directives_work_where_flowctl_is_not_on_the_callers_path(home):
    steps = [{"run": "echo $PATH"}, {"run": "flowctl step finish"}, {"run": "false"}]
    flow = home.write("f.json", {"steps": steps})
    result = home.ctl("run", flow, "--no-retry", env={"PATH": "/usr/bin:/bin"})
    assert result.stdout == "/usr/bin:/bin\n"


def test_data_reads_variables_as_they_stand_around_it(home):
    inner = {
        "env": {"PATH": "/inner:${{ env.PATH }}", "OUT": "${{ env.FLOW_SANDBOX_DIR }}/out"},
        "cwd": "${{ env.SUB }}",
        "run": [
            "sh",
            "-c",
            'echo "$PATH" "$0"; [ "$OUT" = "$FLOW_SANDBOX_DIR/out" ]',
            "${{ env.PWD }}",
        ],
    }
    home.write("kid.yaml", {"steps": [{"run": 'echo "$GIVEN ${OWN-unset}"'}]})
    child = {"env": {"GIVEN": "${{ env.OWN }}"}, "flow": "kid.yaml"}
    env = {"PATH": "/outer:${{ env.PATH }}", "OWN": "own"}
    home.write("sub/file", "")
    home.write("f.yaml", {"env": env, "steps": [inner, child]})
    out = home.ctl("run", "f.yaml", "--no-retry", env={"SUB": "sub"}).stdout
    assert out == f"/inner:/outer:{home.env['PATH']} {home.work}/sub\nown unset\n"
    assert "SUB is not set" in home.ctl("run", "f.yaml", code=1).stderr
