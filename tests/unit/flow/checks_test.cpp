#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

std::string with_a_step(const std::string& text) { return text + "\nsteps: [{run: x}]"; }

/// A step with this name that reads the output of another.
std::string reading_step(const std::string& name, const std::string& writer,
                         const std::string& more = "") {
  return "{name: " + name + ", run: [echo, '${{ steps." + writer + ".output.k }}']" + more + "}";
}

TEST_CASE("All problems are reported at once, in the file's order") {
  try {
    load_flow("steps:\n- {run: x, next: nowhere}\nrun_limits: {max_concurent_runs: 2}", "f.yaml");
    FAIL("it loaded");
  } catch (const Error& error) {
    CHECK(error.kind() == ErrorKind::kInvalid);
    CHECK(error.code() == "invalid_definition");
    const Json& problems = error.details().at("problems");
    REQUIRE(problems.size() == 2);
    CHECK(problems[0]["line"] == 2);
    CHECK(
        problems[1] ==
        Json{{"file", "f.yaml"},
             {"line", 3},
             {"column", 14},
             {"message", "unknown key 'max_concurent_runs'; did you mean 'max_concurrent_runs'?"}});
  }
}

TEST_CASE("A flow's keys are checked") {
  check_refusals({
      {"name: a", "1:1", "no 'steps'"},
      {"steps: []", "1:8", "one step or more"},
      {with_a_step("name: a/b"), "1:7", "cannot hold / or @"},
      {with_a_step("max_concurrent_runs: 1"), "1:1", "belongs under the flow's run_limits"},
      {with_a_step("timeout_seconds: 1"), "1:1", "did you mean 'step_timeout_seconds'?"},
      {with_a_step("run_limits: {max_concurrent_runs: -1}"), "1:35", "0 or more"},
      {with_a_step("run_limits: {max_concurrent_runs: '2'}"), "1:35", "not the text \"2\""},
      {with_a_step("run_limits: {max_concurrent_runs: 9223372036854775808}"), "1:35", "whole"},
      {with_a_step("run_limits:\n  max_concurrent_runs:"), "2:3", "not empty"},
      {with_a_step("run_limits: {max_runs_per_window: 1, window_seconds: 0}"), "1:54", "no runs"},
      {with_a_step("run_limits: {cooldown_seconds: 5min}"), "1:32", "the unit 'min' is unknown"},
      {with_a_step("run_limits: {key: '${{ run.id }}'}"), "1:20", "only to inputs"},
      {with_a_step("step_timeout_seconds: 5h"), "1:23", "raise sandbox_lifetime_seconds"},
      {with_a_step("retry: {attempts: 0}"), "1:19", "1 or more"},
      {with_a_step("retry: {backoff_seconds: []}"), "1:26", "one delay or more"},
      {with_a_step("env: {FLOW_RUN_ID: 1}"), "1:7", "flowd sets"},
      {with_a_step("secrets: [A=B]"), "1:11", "cannot name a secret"},
      {with_a_step("executor: slrum"), "1:11", "did you mean 'slurm'?"},
      {with_a_step("resources: {cpu: 2}"), "1:13", "did you mean 'cpus'?"},
      {with_a_step("inputs: {a-b: {}, A_B: {}}"), "1:19", "both be $INPUT_A_B"},
      {with_a_step("inputs: {a: {type: int, default: 1}}"), "1:20", "did you mean 'integer'?"},
      {with_a_step("inputs: {a: {type: integer, default: x}}"), "1:38", "must be an integer"},
      {with_a_step("inputs: {a: {enum: [x], default: y}}"), "1:34", "must be one of"},
      {with_a_step("triggers: [{cron: '61 * * * *'}]"), "1:19", "minute"},
      {with_a_step("triggers: [{evnt: a}]"), "1:13", "did you mean 'event'?"},
      {with_a_step("triggers: [{name: a, event: a}, {name: a, event: b}]"), "1:33", "named 'a'"},
      {with_a_step("inputs: {}\ntriggers: [{event: a, input: {b: 1}}]"), "2:31", "not declared"},
  });
}

TEST_CASE("A step's keys are checked") {
  check_refusals({
      {"steps: [make]", "1:9", "- run: COMMAND"},
      {"steps: [{name: a}]", "1:9", "does nothing"},
      {"steps: [{command: a}]", "1:10", "did you mean 'run'?"},
      {"steps: [{run: a, sleep_seconds: 1}]", "1:18", "has run and sleep_seconds"},
      {"steps: [{run: []}]", "1:15", "names no program"},
      {"steps: [{run: a, if: [ -f x ]}]", "1:22", "put quotes around"},
      {"steps: [{run: a, continue_on_error: yes}]", "1:37", "true or false"},
      {"steps: [{run: a, input: {}}]", "1:18", "goes with 'flow'"},
      {"steps: [{run: a, max_parallel: 2}]", "1:18", "'parallel' or 'for_each'"},
      {"steps: [{run: a, for_each: a}]", "1:28", "a list, or one reference"},
      {"steps: [{run: a, timeout_seconds: 1d}]", "1:35", "above the sandbox's lifetime of 4h"},
      {"steps: [{flow: a@b}]", "1:16", "NAME@VERSION"},
      {"steps: [{flow: '${{ input.a }}'}]", "1:16", "does not work in 'flow'"},
      {"steps: [{pause: {}}]", "1:17", "needs the name of a signal"},
      {"steps: [{name: a, run: x}, {name: a, run: x}]", "1:35", "two steps are named 'a'"},
  });
  CHECK(problems_in("sandbox_lifetime_seconds: 0\nsteps: [{run: a, timeout_seconds: 9d}]").empty());
}

TEST_CASE("needs and next are checked") {
  check_refusals({
      {"steps: [{name: a, run: x}, {run: x, needs: a}]", "1:44", "already run in order"},
      {"steps:\n- {name: a, run: x}\n- parallel: [{run: x, needs: a}]", "3:30", "same 'parallel'"},
      {"steps:\n- parallel:\n  - {name: a, run: x, needs: a}", "3:30", "cycle: a -> a"},
      {"steps:\n- parallel:\n  - {name: z, run: x, needs: a}\n  - {name: a, run: x, needs: b}\n"
       "  - {name: b, run: x, needs: a}",
       "4:30", "cycle: a -> b -> a"},
      {"steps: [{name: build, run: x, next: biuld}]", "1:37", "did you mean 'build'?"},
      {"steps: [{run: x, next: f}]\nfinally: [{name: f, run: x}]", "1:24", "inside 'finally'"},
      {"steps:\n- {name: g, parallel: [{run: x, next: g}]}", "2:39", "top-level steps only"},
  });
}

TEST_CASE("References are checked") {
  check_refusals({
      {"steps:\n- run: |\n    a\n    b ${{ input.tag }}", "4:7",
       R"(env: {TAG: "${{ input.tag }}"})"},
      {"steps: [{run: x, if: '${{ input.a }}'}]", "1:23", "shell text"},
      {with_a_step("output: ${{ input.a"), "1:9", "never closed"},
      {with_a_step("output: ${{ input.a || 1 }}"), "1:9", "no expressions"},
      {with_a_step("output: ${{ inputs.a }}"), "1:9", "did you mean 'input'"},
      {with_a_step("output: ${{ steps.step1.outputs.a }}"), "1:9", "steps.step1.output, or"},
      {with_a_step("output: ${{ steps.stepp1.output }}"), "1:9", "did you mean 'step1'?"},
      {with_a_step("output: ${{ input.tga }}\ninputs: {tag: {}}"), "1:9", "did you mean 'tag'?"},
      {with_a_step("output: ${{ input.a.b }}\ninputs: {a: {}}"), "1:9", "of type string"},
      {with_a_step("output: {'${{ run.id }}': 1}"), "1:10", "in a key"},
      {"steps: [{run: [a, '${{ item }}']}]", "1:20", "outside for_each"},
      {"steps: [{run: a, for_each: '${{ item }}'}]", "1:29", "outside for_each"},
      {"steps: [{run: a, for_each: '${{ input.a }}'}]\ninputs: {a: {}}", "1:29", "type: array"},
  });
  CHECK(problems_in("steps: [{for_each: [[1]], parallel: [{run: a, for_each: '${{ item }}'}]}]")
            .empty());
}

TEST_CASE("A step reads only steps that can have ended before it") {
  const auto in_order = [](const std::string& steps, const std::string& rest = "") {
    return problems_in("steps: [" + steps + "]\n" + rest);
  };
  const std::string first = reading_step("a", "c") + ", ";
  CHECK(mentions(in_order(reading_step("a", "a")), "always null"));
  CHECK(in_order(reading_step("a", "a", ", next: a")).empty());
  CHECK(mentions(in_order(first + "{name: b, run: x, next: a}, {name: c, run: x}"), "always null"));
  CHECK(in_order(first + "{name: c, run: x}, {run: x, next: a}").empty());
  CHECK(in_order(first + "{name: b, run: x, next: a}, {name: c, run: x, next: b}").empty());
  CHECK(mentions(in_order(first, "finally: [{name: c, run: x}]"), "always null"));
  CHECK(in_order("{name: c, run: x}", "finally: [" + first + reading_step("b", "a") + "]").empty());
  CHECK(mentions(in_order("{name: c, parallel: [" + first + "]}"), "always null"));
  CHECK(mentions(in_order("{parallel: [{name: c, run: x}, {name: g, parallel: [" + first + "]}]}"),
                 "add needs: [c] to 'g'"));
  CHECK(in_order("{parallel: [" + reading_step("a", "c", ", needs: b") +
                 ", {name: b, run: x, needs: c}, {name: c, run: x}]}")
            .empty());
}

TEST_CASE("A step that runs for each item is read only from the same item") {
  const std::string loop = "steps: [{name: g, for_each: [1], parallel: [{name: c, run: x}, ";
  CHECK(problems_in(loop + reading_step("a", "c", ", needs: c") + "]}]").empty());
  CHECK(mentions(problems_in(loop + "]}, " + reading_step("a", "c") + "]"), "outputs from 'g'"));
  CHECK(mentions(problems_in(loop + "]}]\noutput: ${{ steps.c.output }}"), "outputs from 'g'"));
}

TEST_CASE("Each of many distant references in a group gets its own answer") {
  std::string chain = "steps:\n- parallel:\n  - {name: s0, run: x}\n";
  for (int i = 1; i < 1500; ++i) {
    const std::string writer = "s" + std::to_string(i == 1400 ? 1450 : i / 2);
    chain += "  - " +
             reading_step("s" + std::to_string(i), writer, ", needs: s" + std::to_string(i - 1)) +
             "\n";
  }
  check_refusals({{chain, "1403:32", "before 's1450' has ended"}});
}

TEST_CASE("$INPUT_ variables must be set by something") {
  check_refusals({
      {"inputs: {tag: {}}\nsteps:\n- run: echo ${INPUT_TGA:-x}", "3:15", "mean 'INPUT_TAG'?"},
      {"steps: [{run: x, if: test $INPUT_A}]", "1:28", "add inputs: {a: {type: string}}"},
      {"inputs: {a: {type: array}}\nsteps:\n- run: echo $INPUT_A", "3:14", "$FLOW_INPUT"},
  });
  CHECK(
      problems_in("env: {INPUT_A: 1}\nsecrets: [INPUT_B]\ninputs: {dry-run: {}}\nsteps:\n"
                  "- env: {INPUT_C: 1}\n  parallel:\n  - run: |\n"
                  "      # $INPUT_OLD\n      read INPUT_D; : ${INPUT_E:=1} \\$INPUT_F $MY_INPUT_G\n"
                  "      echo $INPUT_A $INPUT_B $INPUT_C $INPUT_D $INPUT_E $INPUT_DRY_RUN\n")
          .empty());
}

}  // namespace
}  // namespace flow
