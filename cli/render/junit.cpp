#include "cli/render/junit.hpp"

#include <absl/strings/str_replace.h>

#include <fcntl.h>
#include <algorithm>
#include <set>

#include "cli/render/case_text.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/terminal.hpp"
#include "cli/render/text.hpp"
#include "shared/protocol/test_report.hpp"

namespace flow {
namespace {

std::string xml_text(std::string_view text) {
  return absl::StrReplaceAll(printable_lines(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string xml_attribute(const std::string& name, std::string_view value) {
  return ' ' + name + "=\"" + xml_text(value) + '"';
}

std::string junit_time(Duration time) { return xml_attribute("time", format_seconds(time)); }

Duration junit_elapsed(const Outcome& timed) {
  return elapsed_of(timed, wall_now()).value_or(Duration{});
}

std::string summarize_failure(const TestFailure& failure) {
  if (!failure.expected) return failure.message;
  return failure.message + ": expected " + *failure.expected + ", got " + failure.got.or_empty();
}

struct JunitSuite {
  std::string name;
  std::string cases;
  std::map<std::string, int> counts;  ///< By the element inside a case; "" where it passed.

  void add(std::string_view title, Duration time, const std::string& verdict,
           const FailureView& error, std::string_view output = "") {
    ++counts[verdict];
    cases += "    <testcase" + xml_attribute("classname", name) + xml_attribute("name", title) +
             junit_time(time) + '>';
    if (!verdict.empty()) {
      const std::string& type = error.type;
      cases += '<' + verdict + (type.empty() ? "" : xml_attribute("type", type)) +
               xml_attribute("message", error.message) + '>' + xml_text(output) + "</" + verdict +
               '>';
    }
    cases += "</testcase>\n";
  }

  std::string document(Duration time) {
    int tests = 0;
    for (const auto& [verdict, count] : counts) tests += count;
    const std::string totals =
        xml_attribute("name", name) + xml_attribute("tests", std::to_string(tests)) +
        xml_attribute("failures", std::to_string(counts["failure"])) +
        xml_attribute("errors", std::to_string(counts["error"])) + junit_time(time);
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites" + totals + ">\n  <testsuite" +
           totals + xml_attribute("skipped", std::to_string(counts["skipped"])) + ">\n" + cases +
           "  </testsuite>\n</testsuites>\n";
  }
};

}  // namespace

std::string JunitReport::output_of(const StepView& step) const {
  if (step.attempts.empty()) return "";
  const auto tail = tails_.find(step.attempts.back().id);
  return tail == tails_.end() ? "" : tail->second;
}

std::string JunitReport::render(const RunView& run) const {
  JunitSuite suite{run.flow};
  std::set<std::optional<std::int64_t>> groups;
  std::map<std::optional<std::int64_t>, std::string> items;
  for (const StepView& step : run.steps.or_empty()) {
    if (step.kind != "server") groups.insert(step.parent);
  }
  std::set<std::optional<std::int64_t>> tolerant;  // A group comes before its members.
  for (const StepView& step : run.steps.or_empty()) {
    // A step in a group has the values of the items around it.
    std::string values = step.parent ? items[step.parent] : "";
    if (!step.item.empty()) values += (values.empty() ? "" : ", ") + step.item;
    const std::string title = step_title(step.name, values);
    const bool may_fail = step.continue_on_error.or_empty() || tolerant.contains(step.parent);
    if (step.id && groups.contains(step.id)) {
      if (may_fail) tolerant.insert(step.id);
      items[step.id] = std::move(values);
      continue;
    }
    if (step.status == Status::kSucceeded) {
      suite.add(title, junit_elapsed(step), "", {});
    } else if (step.status == Status::kFailed && (may_fail || run.status == Status::kSucceeded)) {
      const std::string why = "failed, and the flow went on: " + describe_error(step.error);
      suite.add(title, junit_elapsed(step), "skipped", {.message = why}, output_of(step));
    } else if (step.status == Status::kFailed) {
      suite.add(title, junit_elapsed(step), "failure", step.error.value_or(FailureView{}),
                output_of(step));
    } else {
      const std::string why = step.id ? status_words(step.status) : "not reached";
      suite.add(title, junit_elapsed(step), "skipped", {.message = why});
    }
  }
  // A run can be cancelled, or fail, with no step to blame; its report must not look green.
  if (run.status != Status::kSucceeded && suite.counts["failure"] == 0) {
    suite.add(suite.name, junit_elapsed(run), "error", {.message = describe_outcome(run)});
  }
  return suite.document(junit_elapsed(run));
}

std::string JunitReport::render_error(std::string_view type, std::string_view message) {
  JunitSuite suite{"flowctl"};
  suite.add("run", {}, "error", {std::string(type), std::string(message)});
  return suite.document({});
}

std::string JunitReport::render_cases(const std::vector<CaseReport>& cases) {
  JunitSuite suite;
  Duration total{};
  for (const CaseReport& test : cases) {
    const Duration time(test.took_ms);
    total += time;
    suite.name = test.file;
    if (test.passed) {
      suite.add(test.name, time, "", {});
    } else {
      suite.add(test.name, time, "failure", {.message = summarize_failure(test.failures.at(0))},
                describe_case_failures(test, Terminal{}));
    }
  }
  suite.name = "flowctl test";
  return suite.document(total);
}

Fd open_report_file(const std::filesystem::path& path) {
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  return open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
}

}  // namespace flow
