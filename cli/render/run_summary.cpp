#include "cli/render/run_summary.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"

namespace flow {
namespace {

/// GitHub drops a summary of more than 1 MiB.
constexpr std::size_t kLargestSummaryTable = std::size_t{128} << 10U;

/// Users' text stays text in a code span, and unescaped, so that the runner can still mask it.
std::string code_span(std::string_view text) {
  if (text.empty()) return "";
  return '`' + absl::StrReplaceAll(printable(text), {{"`", "'"}, {"|", "\\|"}}) + '`';
}

std::string summary_result(Status status) {
  const char* mark = status == Status::kSucceeded ? "✅ " : status == Status::kFailed ? "❌ " : "";
  return mark + status_words(status);
}

std::string summary_row(const StepView& step) {
  std::string result = step.id ? summary_result(step.status) : "not reached";
  if (step.reused) result = "reused";
  if (step.progress) result += ", " + describe_progress(*step.progress);
  if (step.attempts.size() > 1) result += fmt::format(", {} attempts", step.attempts.size());
  return fmt::format("| {} | {} | {} | {} |\n", code_span(step.name), result,
                     elapsed_text(step, wall_now()),
                     code_span(step.error ? step.error->message : ""));
}

}  // namespace

std::string markdown_summary(const RunView& run) {
  std::string table;
  std::size_t left_out = 0;
  for (const StepView& step : run.steps.or_empty()) {
    // The row of a `for_each` counts its items, of which there may be thousands.
    if (step.name.ends_with(']') && step.status != Status::kFailed) continue;
    const std::string row = summary_row(step);
    if (table.size() + row.size() > kLargestSummaryTable) {
      ++left_out;
    } else {
      table += row;
    }
  }
  return fmt::format(
      "\n### {}: {} in {}\n\n| Step | Result | Time | Error |\n|---|---|---|---|\n{}\nRun {}{}.\n",
      code_span(flow_at(run.flow, run.version)), summary_result(run.status),
      elapsed_text(run, wall_now()), table, code_span(run.id),
      left_out == 0 ? "" : fmt::format(", which has {} more steps", left_out));
}

}  // namespace flow
