"""A project's flow.yaml: several flows, arguments, dotenv files, sources, matrices and services."""

import json
import os
import xml.etree.ElementTree as xml

import pytest

from support.home import ROOT, alive, step

PROJECT = """
    retry: {attempts: 1}
    env: {WHO: all}
    flows:
      build: echo "build $#" >> log; echo tag=v1 >> "$FLOW_OUTPUT"
      lint: {needs: build, run: echo lint >> log}
      test:
        description: Run the tests
        needs: [build]
        env: {TAG: "${{ steps.build.output.tag }}"}
        run: printf '%s|' "$WHO" "$TAG" "$@"; echo test >> log
      ci: {needs: [lint, test]}
"""


def test_flows_of_one_file_run_by_name_from_any_folder(home):
    home.write("flow.yaml", PROJECT)
    home.write("deep/down/file", "")
    below = {"cwd": home.work / "deep/down"}
    offers = home.ctl("__complete", "--", "run", "t", **below).stdout
    assert "test\tRun the tests" in offers and not home.path.exists()
    assert "Run the tests" in home.ctl("run", code=2, **below).stdout
    assert "f1 --> f3" in home.ctl("graph", "--mermaid", **below).stdout

    words = ["-k", "a b", "$(touch x)", "", "--"]
    assert (
        home.ctl("run", "test", "--", *words, **below).stdout == "all|v1|" + "|".join(words) + "|"
    )
    home.ctl("run", "ci", **below)
    assert sorted(home.read("log").splitlines()) == ["build 0"] * 2 + ["lint", "test", "test"]
    assert "would ignore its arguments" in home.ctl("run", "lint", "--", "x", code=2).stderr
    assert "did you mean 'test'?" in home.ctl("run", "tset", code=2).stderr
    assert "reads the output of 'build'" in home.ctl("run", "test", "--only=test", code=2).stderr
    home.write("other.yaml", "steps: [{flow: flow.yaml#build}]")
    assert step(home.json("run", "other.yaml"), "step1")["output"] == {"tag": "v1"}


def test_applying_a_file_keeps_each_flows_triggers_apart(home):
    text = "flows: {a: echo a, %s: {run: echo b, triggers: [{event: go}]}}"
    home.write("flow.yaml", text % "b")
    assert [flow["name"] for flow in home.json("apply")] == ["a", "b"]
    home.write("flow.yaml", text % "c")
    home.ctl("apply")
    assert [t["flow"] for t in home.json("trigger", "list")] == ["c"]
    home.write("flow.yaml", "flows: {a: echo changed}")
    assert "no longer lists 'c'" in home.ctl("apply", code=2).stderr
    home.write("elsewhere/flow.yaml", "flows: {a: echo theirs}")
    assert home.ctl("run", "a", cwd=home.work / "elsewhere").stdout == "theirs\n"


def test_this_projects_own_tasks_are_valid(home):
    assert "test" in [flow["name"] for flow in home.json("validate", ROOT / "flow.yaml")]


def test_dotenv_files_stand_behind_the_callers_variables(home):
    home.write(
        ".env", "\ufeffexport A=file\r\nB=file\r\nC=file # why\r\nTOKEN='hunter2-hunter2'\r\n"
    )
    home.write("inner.env", "B=inner\nC=inner-${A}")
    home.write("extra", "A=extra\nB=extra")
    home.write(
        "flow.yaml",
        """
        dotenv: [.env, absent]
        flows:
          inner: {dotenv: inner.env, run: echo $A $B $C > inner}
          show: {needs: inner, secrets: [TOKEN], run: echo $A $B $C $TOKEN}
        """,
    )
    shown = home.ctl("run", "show", "--env-file", "extra", env={"A": "own"}).stdout
    assert (shown, home.read("inner")) == ("own extra file ***\n", "own extra inner-own\n")
    assert "Cannot read absent" in home.ctl("run", "show", "--env-file=absent", code=2).stderr
    home.ctl("apply", "flow.yaml#show")
    home.write(".env", "A='open")
    assert ".env:1: this quote is never closed" in home.ctl("run", "show", code=2).stderr
    _, run, _ = home.http("POST", "/v1/runs?wait=true", {"flow": "show"})
    assert home.ctl("logs", run["id"], "--step", "show").stdout == "file file file ***\n"
    assert not [f for f in home.path.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]


def test_a_step_is_skipped_only_while_nothing_has_changed(home):
    home.write("src/a.c", "one")
    home.write(
        "flow.yaml",
        """
        retry: {attempts: 1}
        flows:
          build:
            sources: ["src/**/*.c", "!src/skip.c"]
            generates: out
            run: |
              : "$CC" "$@"; cat src/*.c > out; echo "made=$(cat out)" >> "$FLOW_OUTPUT"
              if [ -e during ]; then sh during; fi
        """,
    )

    def why(*args, **options):
        built = step(json.loads(home.ctl("run", "--json", *args, **options).stdout), "build")
        assert built["cached"] == (built["why_it_ran"] is None)
        return built["why_it_ran"]

    assert why() == "it has no earlier success here"
    home.write("src/skip.c", "")
    os.utime(home.work / "src/a.c", (1, 1))
    assert home.json("run", "build")["output"] == {"made": "one"} and why() is None
    home.write("src/a.c", "two")
    os.utime(home.work / "src/a.c", (1, 1))
    assert "(src/a.c changed)" in home.ctl("run", "build").stderr
    (home.work / "src/a.c").rename(home.work / "src/b.c")
    assert why() == "src/b.c is new, and 1 more"
    home.write("out", "edited")
    assert why() == "out changed"
    assert why(env={"CC": "clang"}) == "its variables changed"
    assert why("--", "x") == "its arguments changed"

    home.write("during", "echo edit > src/b.c; printf two > src/b.c; rm during")
    assert why("--force") == "--force was given"
    assert why() == "src/b.c changed during its last run"
    home.write("during", "rm during; exit 1")
    home.ctl("run", "build", "--force", code=1)
    assert why() == "its last run did not succeed"
    (home.work / "src/b.c").unlink()
    assert "'src/**/*.c' in `sources` matches no file" in home.ctl("run", "build", code=1).stderr


def test_a_step_that_generates_nothing_leaves_no_process(home):
    home.write("source", "one")
    build = {"sources": "source", "generates": "out", "run": "sleep 600 & echo $! > pid"}
    look = {"run": 'kill -0 "$(cat pid)" || touch gone'}
    home.write("f.yaml", {"steps": [build], "finally": [look]})
    assert "matches no file" in home.ctl("run", "f.yaml", code=1).stderr
    assert (home.work / "gone").exists()


@pytest.mark.parametrize("path", ["steps['make it'].output.p", "steps.g.output['make it'].p"])
def test_a_retry_repeats_a_step_that_read_what_is_made_again(home, path):
    make = 'touch "$FLOW_SANDBOX_DIR/f"; echo "p=$FLOW_SANDBOX_DIR/f" >> "$FLOW_OUTPUT"'
    # In order, as a step that ran beside the maker might count as having made the file.
    members = [{"name": "b", "run": "true"}, {"name": "make it", "needs": "b", "run": make}]
    steps = [
        {"name": "g", "parallel": members},
        {"name": "other", "stdin": "${{ steps.g.output.b }}", "run": "echo once >> others"},
        {"name": "relay", "env": {"P": "${{ %s }}" % path}, "run": 'echo "p=$P" >> "$FLOW_OUTPUT"'},
        {"run": ["cat", "${{ steps.relay.output.p }}", "mended"]},
    ]
    home.ctl("run", home.write("f.yaml", {"retry": {"attempts": 1}, "steps": steps}), code=1)
    home.write("mended", "")
    home.ctl("retry", "last")
    assert home.read("others") == "once\n"


def test_a_retry_builds_again_after_an_edit_and_repeats_what_follows(home):
    home.write("source", "one")
    home.write(
        "flow.yaml",
        """
        retry: {attempts: 1}
        flows:
          build: {sources: source, run: echo build >> log}
          ship: {needs: build, steps: [{run: echo "check $1" >> log}, {run: test -e ok}]}
        """,
    )
    home.ctl("run", "ship", "--", "it", code=1)
    home.ctl("retry", "last", code=1)
    assert home.read("log") == "build\ncheck it\n"
    home.write("source", "two")
    home.write("ok", "")
    home.ctl("retry", "last", "--file", "flow.yaml")
    assert home.read("log") == "build\ncheck it\n" * 2


def test_a_matrix_runs_every_cell_and_names_it(home):
    home.write(
        "flow.yaml",
        """
        retry: {attempts: 1}
        steps:
          - name: test
            max_parallel: 1
            matrix: {py: [3.10, 3.12], db: [pg, my], exclude: [{py: 3.12, db: pg}]}
            run: [test, "${{ item.db }}", "=", my]
        finally:
          - env: {STATUS: "${{ steps.test.status }}"}
            run: echo "$STATUS $FLOW_FAILED_STEP $FLOW_ERROR"
        """,
    )
    result = home.ctl("run", "--junit", "report.xml", code=1)
    assert result.stdout.startswith("FAILED test[0] ") and "code 1" in result.stdout
    assert "test[0] (db=pg, py=3.10) failed" in result.stderr
    assert "test[2] (db=my, py=3.12)" in home.ctl("show", "last").stdout
    cases = xml.parse(home.work / "report.xml").iter("testcase")
    assert [(case.get("name"), len(case)) for case in cases][:3] == [
        ("test[0] (db=pg, py=3.10)", 1),
        ("test[1] (db=my, py=3.10)", 0),
        ("test[2] (db=my, py=3.12)", 0),
    ]


def test_a_service_serves_later_steps_and_its_death_fails_the_run(home):
    server = "mkfifo in; echo $$ > pid; read word < in; echo $word; echo > said; exec sleep 1000"
    service = {"name": "db", "service": {"run": server, "ready": "test -s pid"}}
    use = {"run": "echo hello > in; until [ -e said ]; do sleep 0.01; done"}
    home.write("ok.json", {"steps": [service, use], "finally": [{"run": "kill -0 $(cat pid)"}]})
    run = home.json("run", "ok.json")
    assert not alive(int(home.read("pid")))
    assert home.ctl("logs", run["id"], "--step", "db:server").stdout == "hello\n"

    home.sh("rm in pid")
    home.write("dies.json", {"steps": [service, {"run": "kill $(cat pid); sleep 1000"}]})
    error = home.json("run", "dies.json", code=1)["error"]
    assert (error["type"], error["step"]) == ("ServiceDiedError", "db:server")
    refused = home.ctl("run", "ok.json", "--executor", "slurm", code=1).stderr
    assert "`service` of step 'db' cannot run on Slurm" in refused


def test_a_service_takes_no_place_of_its_groups_pool(home):
    home.ctl("pool", "set", "db", "1")
    web = {
        "name": "web",
        "service": {"run": "echo up >> servers; sleep 600", "ready": "touch ready"},
    }
    holder = {"run": "until [ -e ready ] && [ -s servers ]; do sleep 0.01; done"}
    steps = [{"pool": "db", "parallel": [holder, web]}]
    home.ctl("run", home.write("f.yaml", {"steps": steps}))
    assert home.read("servers") == "up\n"


def test_a_one_step_flows_settings_reach_its_child_and_its_finally(home):
    home.write(
        "flow.yaml",
        """
        flows:
          kid: {run: echo "kid $T" >> seen; false, retry: {attempts: 1}}
          top:
            flow: kid
            env: {T: 'pr${{ env.T }}'}
            retry: {attempts: 2, backoff_seconds: 0}
            finally: [{run: echo "last $T" >> seen}]
        """,
    )
    home.ctl("run", "top", code=1, env={"T": "od"})
    assert home.read("seen") == "kid prod\nkid prod\nlast prod\n"
