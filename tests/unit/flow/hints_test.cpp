#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

/// The problem with `written`, in a step's mapping, gives the hint, and its fix is accepted.
void check_step_hint(const std::string& written, const char* hint, const std::string& fixed) {
  const std::string problem = problems_in("steps: [{" + written + "}]");
  INFO(written, " gave ", problem);
  CHECK(mentions(problem, hint));
  CHECK(problems_in("steps: [{" + fixed + "}]") == "");
}

TEST_CASE("another runner's key gets a hint that can be followed") {
  check_step_hint("run: a, timeout-minutes: 5", "write timeout_seconds: 5m",
                  "run: a, timeout_seconds: 5m");
  check_step_hint("run: a, timeoutMs: 250", "write timeout_seconds: 250ms",
                  "run: a, timeout_seconds: 250ms");
  check_step_hint("run: a, continueOnError: true", "'continue_on_error'",
                  "run: a, continue_on_error: true");
  check_step_hint("run: a, retries: 2", "write retry: {attempts: 3}",
                  "run: a, retry: {attempts: 3}");
  check_step_hint("cmds: [a, b]", "write one script", "run: a; b");
  check_step_hint("flow: a, with: {}", "did you mean 'input'?", "flow: a, input: {}");
  check_step_hint("parallel: [{name: a, run: a}, {run: b, deps: [a]}]", "did you mean 'needs'?",
                  "parallel: [{name: a, run: a}, {run: b, needs: [a]}]");
  check_step_hint("run: a, maxConcurrentRuns: 1",
                  "flowctl calls it 'max_concurrent_runs', and it belongs", "run: a");
}

TEST_CASE("no hint offers a key that the step would refuse") {
  for (const char* key :
       {"with", "depends_on", "need", "failFast", "steps", "cmd", "uses", "flo"}) {
    const std::string problem = problems_in(std::string("steps: [{run: a, ") + key + ": x}]");
    INFO(problem);
    CHECK(mentions(problem, "unknown key"));
    CHECK_FALSE(mentions(problem, "did you mean"));
  }
}

TEST_CASE("a question mark in brackets gets its remedy") {
  for (const char* step : {"approval: {message: staging?}", "run: [ls, a?c]",
                           "approval: {message: ok? yes, timeout_seconds: 1}"}) {
    const std::string problem = problems_in(std::string("steps:\n  - ") + step);
    INFO(problem);
    CHECK(mentions(problem, "put quotes around a value that holds a ?"));
  }
}

}  // namespace
}  // namespace flow
