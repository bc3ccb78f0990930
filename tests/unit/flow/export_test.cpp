#include "shared/flow/export.hpp"

#include "tests/support/property.hpp"
#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

/// Text made of what YAML gives a meaning to.
std::string pick_awkward_text() {
  static const std::vector<std::string> parts{
      "a",  "b c", " ",  "\n",  "\n",   "\t",   "\r",     ":",      "#",      "-",     "?", "'",
      "\"", "\\",  "[",  "]",   "{",    "}",    ",",      "&",      "*",      "!",     "|", ">",
      "%",  "@",   "<<", "---", "...",  "./",   "~",      "null",   "true",   "No",    "1", ".",
      "0",  "e3",  "é",  "😀",  "\x1B", "\x7F", "\u0085", "\u00A0", "\u2028", "\uFEFF"};
  std::string text;
  for (int left = *rc::gen::inRange(0, 7); left > 0; --left) text += *rc::gen::elementOf(parts);
  return text;
}

Json pick_awkward_data(int depth) {
  const int kind = *rc::gen::resize(100, rc::gen::inRange(0, depth > 0 ? 8 : 5));
  if (kind == 0) return *rc::gen::arbitrary<std::int64_t>();
  if (kind == 1) return *rc::gen::arbitrary<double>();
  if (kind == 2) return *rc::gen::arbitrary<bool>() ? Json(true) : Json();
  if (kind < 5) return pick_awkward_text();
  Json data = kind == 5 ? Json::array() : Json::object();
  for (int left = *rc::gen::inRange(0, 5); left > 0; --left) {
    (data.is_array() ? data.emplace_back() : data[pick_awkward_text()]) =
        pick_awkward_data(depth - 1);
  }
  return data;
}

TEST_CASE("An export reads as a person would write it") {
  const std::string written = R"(name: demo
inputs:
  default:
    type: string
    enum: ["1.10", "no"]
    default: "1.10"
run_limits:
  max_runs_per_window: 20
  window_seconds: 3600
steps:
  - name: build
    run: |
      make

        echo "a: b" # c
    timeout_seconds: 0.5
  - name: both
    if: '[ "$A" = b ]'
    parallel:
      - name: ask
        approval: {}
      - name: test
        needs: [ask]
        run: [make, "${{ input.default }}"]
)";
  CHECK(to_yaml(definition_of(written)) == written);
}

TEST_CASE("Every key survives the canonical form and an export") {
  const Json full = Json::parse(R"({
    "name": "f", "description": "d", "secrets": ["A", "B"], "env": {"C": "1"}, "cwd": "x",
    "inputs": {"i": {"type": "integer", "required": true, "description": "d", "default": 1,
                     "enum": [1, 2]}},
    "triggers": [{"name": "t", "cron": "@daily", "timezone": "UTC", "catch_up": "latest"},
                 {"name": "u", "webhook": "github", "events": ["push"], "match": {"a.b": 1},
                  "input": {"i": 2}}],
    "run_limits": {"max_concurrent_runs": 1, "max_runs_per_window": 2, "window_seconds": 3,
                   "cooldown_seconds": 0.004, "key": "${{ input.i }}"},
    "step_timeout_seconds": 0, "sandbox_lifetime_seconds": 0, "kill_grace_seconds": 0,
    "max_log_bytes": 0, "retry": {"attempts": 2, "backoff_seconds": [0, 1.5]}, "shell": "sh",
    "executor": "slurm",
    "resources": {"cpus": 2, "memory": "4G", "gpus": "1", "partition": "p", "account": "a"},
    "steps": [
      {"name": "a", "run": "x", "if": "y", "for_each": [1], "max_parallel": 2, "fail_fast": true,
       "env": {"D": ""}, "cwd": "z", "shell": "zsh", "stdin": {"k": 1}, "timeout_seconds": 5,
       "retry": {"attempts": 1}, "continue_on_error": true, "keep_processes": false,
       "executor": "local", "resources": {"cpus": 1}, "next": ["b"]},
      {"name": "b", "max_parallel": 1, "fail_fast": true, "parallel": [
        {"name": "c", "flow": "o@2", "input": {"k": null}, "needs": ["d"]},
        {"name": "d", "approval": {"message": "m", "timeout_seconds": 6}},
        {"name": "e", "pause": {"signal": "s", "correlation": "c", "timeout_seconds": 7}}]}],
    "finally": [{"name": "g", "sleep_seconds": 0}], "output": false})");
  CHECK(canonical_of(full.dump()) == full.dump());
  CHECK(canonical_of(to_yaml(full)) == full.dump());
}

TEST_CASE("A key of any length survives an export") {
  const Json definition{{"steps", {{{"run", "x"}}}},
                        {"output", {{{std::string(5000, 'k'), {{"a", 1}}}}}}};
  const std::string canonical = canonical_of(definition.dump());
  CHECK(canonical_of(to_yaml(Json::parse(canonical))) == canonical);
}

TEST_CASE("Any text and data survive the canonical form and an export") {
  check_property([] {
    const Json step{{"run", {"x", pick_awkward_text()}}, {"stdin", pick_awkward_text()}};
    const Json definition{{"description", pick_awkward_text()},
                          {"env", {{"A", pick_awkward_text()}}},
                          {"steps", {step}},
                          {"output", {{"data", pick_awkward_data(3)}}}};
    const std::string canonical = canonical_of(definition.dump());
    RC_ASSERT(Json::parse(canonical)["output"] == definition["output"]);
    RC_ASSERT(canonical_of(canonical) == canonical);
    RC_ASSERT(canonical_of(to_yaml(Json::parse(canonical))) == canonical);
  });
}

}  // namespace
}  // namespace flow
