#include "cli/render/junit.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <set>

#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"

namespace flow {
namespace {

std::string xml_text(std::string_view text) {
  return absl::StrReplaceAll(printable_lines(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string xml_attribute(const std::string& name, std::string_view value) {
  return ' ' + name + "=\"" + xml_text(value) + '"';
}

std::string junit_time(const Outcome& timed) {
  return xml_attribute("time", format_seconds(elapsed_of(timed, wall_now()).value_or(Duration{})));
}

struct JunitSuite {
  std::string name;
  std::string cases;
  std::map<std::string, int> counts;  ///< By the element inside a case; "" where it passed.

  void add(std::string_view title, const Outcome& timed, const std::string& verdict,
           const FailureView& error, std::string_view output = "") {
    ++counts[verdict];
    cases += "    <testcase" + xml_attribute("classname", name) + xml_attribute("name", title) +
             junit_time(timed) + '>';
    if (!verdict.empty()) {
      const std::string& type = error.type;
      cases += '<' + verdict + (type.empty() ? "" : xml_attribute("type", type)) +
               xml_attribute("message", error.message) + '>' + xml_text(output) + "</" + verdict +
               '>';
    }
    cases += "</testcase>\n";
  }

  std::string document(const Outcome& timed) {
    int tests = 0;
    for (const auto& [verdict, count] : counts) tests += count;
    const std::string totals =
        xml_attribute("name", name) + xml_attribute("tests", std::to_string(tests)) +
        xml_attribute("failures", std::to_string(counts["failure"])) +
        xml_attribute("errors", std::to_string(counts["error"])) + junit_time(timed);
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites" + totals + ">\n  <testsuite" +
           totals + xml_attribute("skipped", std::to_string(counts["skipped"])) + ">\n" + cases +
           "  </testsuite>\n</testsuites>\n";
  }
};

}  // namespace

void JunitReport::add_output(std::int64_t attempt, std::string_view bytes) {
  std::string& tail = tails_[attempt];
  tail += bytes.substr(bytes.size() - std::min(bytes.size(), kKeptOutputBytes));
  tail.erase(0, tail.size() - std::min(tail.size(), kKeptOutputBytes));
}

std::string JunitReport::output_of(const StepView& step) const {
  if (step.attempts.empty()) return "";
  const auto tail = tails_.find(step.attempts.back().id);
  return tail == tails_.end() ? "" : tail->second;
}

std::string JunitReport::render(const RunView& run) const {
  JunitSuite suite{run.flow};
  std::set<std::optional<std::int64_t>> groups;
  for (const StepView& step : run.steps.or_empty()) groups.insert(step.parent);
  for (const StepView& step : run.steps.or_empty()) {
    if (step.id && groups.contains(step.id)) continue;
    if (step.status == Status::kSucceeded) {
      suite.add(step.name, step, "", {});
    } else if (step.status == Status::kFailed) {
      suite.add(step.name, step, "failure", step.error.value_or(FailureView{}), output_of(step));
    } else {
      const std::string why = step.id ? status_words(step.status) : "not reached";
      suite.add(step.name, step, "skipped", {.message = why});
    }
  }
  // A run can be cancelled, or fail, with no step to blame; its report must not look green.
  if (run.status != Status::kSucceeded && suite.counts["failure"] == 0) {
    suite.add(suite.name, run, "error", {.message = describe_outcome(run)});
  }
  return suite.document(run);
}

std::string JunitReport::render_error(std::string_view type, std::string_view message) {
  JunitSuite suite{"flowctl"};
  suite.add("run", {}, "error", {std::string(type), std::string(message)});
  return suite.document({});
}

}  // namespace flow
