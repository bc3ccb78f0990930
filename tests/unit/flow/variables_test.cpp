#include "shared/flow/export.hpp"
#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

std::string problems_in_step(const std::string& step) { return problems_in("steps:\n- " + step); }

TEST_CASE("env.NAME is refused where it can have no value") {
  check_refusals({
      {"steps:\n- run: echo ${{ env.HOME }}", "2:13", "as code; write \"$HOME\" here"},
      {"steps:\n- run: x\n  if: test ${{ env.CI }}", "3:12", "as code; write \"$CI\" here"},
      {"run_limits:\n  key: ${{ env.USER }}\nsteps: [{run: x}]", "2:8", "only to inputs"},
      {"steps:\n- run: x\n  cwd: ${{ env }}", "3:8", "read as env.NAME"},
      {"steps:\n- run: x\n  cwd: ${{ env.A.b }}", "3:8", "read as env.NAME"},
      {"steps:\n- run: x\n  cwd: ${{ secrets.A }}", "3:8", "read it as env.NAME"},
      {"env:\n  B: b${{ env.A }}\n  A: a\nsteps: [{run: x}]", "2:7", "of the same 'env'"},
      {"steps:\n- run: x\n  env:\n    A:\n    B: ${{ env.A }}", "5:8", "of the same 'env'"},
  });
  for (const std::string name : {"INPUT", "OUTPUT", "DIRECTIVE", "ATTEMPT_ID"}) {
    CHECK(mentions(problems_in_step("run: [cat, '${{ env.FLOW_" + name + " }}']"),
                   "is known only to a command; write \"$FLOW_" + name + '"'));
  }
  CHECK(problems_in("env: {A: '${{ env.A }}:a'}\nsteps:\n- env: {B: '${{ env.A }}'}\n"
                    "  run: [x, '${{ env.B }}', '${{ env.FLOW_ATTEMPT }}']")
            .empty());
}

TEST_CASE("A shell's variable in data is refused with the right form") {
  const std::string step = "\nsteps: [{run: x}]";
  check_refusals({
      {"env: {PATH: '/opt/x/bin:$PATH'}" + step, "1:25",
       "$PATH is not expanded in 'env', which no shell reads; write ${{ env.PATH }} (or "
       "${{ '$PATH' }} for the text itself)"},
      {"env: {LIBS: 'a:$LIBS'}" + step, "1:16", "${{ env.LIBS }}"},
      {"env: {A: 'Bearer $TOKEN'}\nsecrets: [TOKEN]" + step, "1:18", "${{ env.TOKEN }}"},
      {"cwd: ${HOME}/out" + step, "1:6", "${{ env.HOME }}"},
      {"output: {a: [b, '${{ run.id }}$USER']}" + step, "1:31", "${{ env.USER }}"},
      {"run_limits: {key: $INPUT_DRY_RUN}\ninputs: {dry-run: {}}" + step, "1:19",
       "write ${{ input.dry-run }}"},
      {"steps: [{run: [ls, '${PWD:-.}']}]", "1:21", "in the list form of 'run'"},
      {"steps: [{run: [tee, $FLOW_OUTPUT]}]", "1:21", "only a command knows it"},
      {"steps: [{run: x, for_each: [$HOME]}]", "1:29", "in 'for_each'"},
      {"steps: [{flow: a, input: {b: $INPUT_B}}]", "1:30", "${{ env.INPUT_B }}"},
      {"steps: [{approval: {message: Ship $INPUT_V}}]", "1:35", "in 'message'"},
      {"steps: [{pause: {signal: s, correlation: $FLOW_RUN_ID}}]", "1:42", "in 'correlation'"},
      {"steps: [{run: x}]\nfinally: [{parallel: [{run: x, cwd: $PWD}]}]", "2:37", "in 'cwd'"},
      {"cwd: ~/src" + step, "1:6", "write ${{ env.HOME }} (or ${{ '~' }}"},
      {"cwd: ~" + step, "1:6", "${{ env.HOME }}"},
      {"env: {A: ~/.kube}" + step, "1:10", "${{ env.HOME }}"},
      {"steps: [{run: [mkdir, ~/out]}]", "1:23", "${{ env.HOME }}"},
  });
}

TEST_CASE("Text that is meant for a later shell, or for none, is left alone") {
  for (const char* step : {
           "run: [sh, -c, 'echo $HOME']",
           "run: [/bin/bash, -eo, pipefail, -c, $HOME/x]",
           "run: [bash, -lc, --, ~/x]",
           "run: [python3.12, -c, 'os.system(\"ls $PWD\")']",
           "run: [perl, -ne, 'print $PATH']",
           "run: [ssh, host, ls, $HOME, ~/x]",
           "run: [docker, run, --entrypoint, sh, image, -c, 'echo $PATH']",
           "run: [env, A=1, sh, -c, 'cat $FLOW_INPUT']",
           "run: [xargs, -n1, sh, -c, 'cp $0 $HOME']",
           "run: [sbatch, '--wrap=echo $USER']",
           "run: [tr, '~', $HOMES, $5, $, '${', '\\$HOME', $$PATH, a~/b]",
           "{run: sh, stdin: echo $HOME}",
           "{run: echo $HOME, if: test -d $HOME}",
           "{run: x, env: {A: \"${{ '$HOME' }}\", B: \"${{ '~' }}/b\", C: $A}}",
           "{flow: a, input: {$HOME: 1}}",
       }) {
    CHECK_MESSAGE(problems_in_step(step).empty(), problems_in_step(step));
  }
}

TEST_CASE("Only the script is spared among the arguments of a program that takes one") {
  for (const char* step : {
           "run: [sh, -c, 'ls $1', sh, $HOME]",
           "run: [bash, -e, deploy.sh, $HOME]",
           "run: [python3, train.py, --out, $HOME]",
           "run: [docker, run, -e, A=$HOME, image, sh, -c, x]",
           "run: [env, A=$HOME, make]",
           "run: [git, -c, core.hooksPath=$HOME, commit]",
       }) {
    CHECK_MESSAGE(mentions(problems_in_step(step), "write ${{ env.HOME }}"), step);
  }
}

TEST_CASE("A stored definition keeps the text that a new one may not have") {
  // As release 1.0.0 stored it.
  const std::string stored =
      R"({"cwd":"~/src","env":{"PATH":"/opt/x/bin:$PATH"},"name":"old","output":"$USER",)"
      R"("run_limits":{"cooldown_seconds":0,"key":"$INPUT_A","max_concurrent_runs":1,)"
      R"("max_runs_per_window":0,"window_seconds":3600},)"
      R"("steps":[{"name":"step1","run":["echo","$HOME","${{ '${{' }}"]}]})";
  CHECK(load_stored_flow(stored)->canonical == stored);
  CHECK(mentions(problems_in(stored), "$HOME is not expanded"));
}

TEST_CASE("project and secret are in the definition only where they are stated") {
  const std::string rest = "steps: [{run: x}]\n";
  CHECK(canonical_of("inputs: {a: {secret: false}}\n" + rest) ==
        R"({"inputs":{"a":{"type":"string"}},"name":"f","run_limits":{"cooldown_seconds":0,)"
        R"("max_concurrent_runs":0,"max_runs_per_window":0,"window_seconds":3600},)"
        R"("steps":[{"name":"step1","run":"x"}]})");
  const FlowPtr flow =
      load_stored_flow(canonical_of("project: shop\ninputs: {a: {secret: true}}\n" + rest));
  CHECK(flow->project == "shop");
  CHECK(flow->inputs->at("a").secret);
  CHECK(to_yaml(Json::parse(flow->canonical))
            .starts_with("name: f\nproject: shop\ninputs:\n  a:\n    type: string\n"
                         "    secret: true\n"));
  check_refusals({{"project: a/b\n" + rest, "1:10", "cannot hold /, @ or :"},
                  {"project: a@b\n" + rest, "1:10", "cannot hold /, @ or :"},
                  {"project: a:b\n" + rest, "1:10", "cannot hold /, @ or :"}});
}

TEST_CASE("A secret input's value has no place in a definition or a budget's key") {
  const std::string rest = "\ninputs: {a: {secret: true}, b: {}}\nsteps: [{run: x}]";
  check_refusals({
      {"inputs: {a: {secret: true, default: x}}\nsteps: [{run: x}]", "1:37", "no 'default'"},
      {"inputs: {a: {secret: true, enum: [x]}}\nsteps: [{run: x}]", "1:34", "no 'enum'"},
      {"triggers: [{event: e, input: {a: x}}]" + rest, "1:31", "is secret"},
      {"run_limits: {key: '${{ input.a }}'}" + rest, "1:20", "the secret input 'a'"},
      {"run_limits: {key: '${{ input }}'}" + rest, "1:20", "the secret input 'a'"},
  });
  CHECK(problems_in("run_limits: {key: '${{ input.b }}'}" + rest).empty());
}

}  // namespace
}  // namespace flow
