#include "cli/render/ci.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <fmt/format.h>
#include <algorithm>
#include <ctime>

#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/split.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

std::string github_escape(std::string_view text, std::string_view special = "%\n") {
  std::string escaped;
  for (const char c : printable_lines(text)) {
    if (!special.contains(c)) {
      escaped += c;
      continue;
    }
    escaped += '%';
    for (const char digit : to_hex({&c, 1})) escaped += static_cast<char>(std::toupper(digit));
  }
  return escaped;
}

std::string gitlab_section(const std::string& edge, std::int64_t id, const std::string& flags) {
  return "\033[0Ksection_" + edge + ':' + std::to_string(std::time(nullptr)) + ":flowctl_" +
         std::to_string(id) + flags + "\r\033[0K";
}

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

bool runs_on_github_actions() { return environment_text("GITHUB_ACTIONS") == "true"; }

std::string_view workflow_command_name(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  if (!line.starts_with("::")) return {};
  const std::size_t end = line.find("::", 2);
  if (end == std::string_view::npos) return {};
  return line.substr(2, std::min(end, line.find(' ')) - 2);
}

CiLog CiLog::detect() {
  // A flowctl inside a step leaves the marks to the one outside, as GitHub's groups do not nest.
  if (!environment_text("FLOW_RUN_ID").empty()) return CiLog(Service::kNone);
  if (runs_on_github_actions()) return CiLog(Service::kGitHub);
  return CiLog(environment_text("GITLAB_CI") == "true" ? Service::kGitLab : Service::kNone);
}

std::string CiLog::open_group(std::int64_t id, std::string_view title) const {
  if (service_ == Service::kGitHub) return "::group::" + github_escape(title);
  if (service_ == Service::kNone) return "";
  return gitlab_section("start", id, "[collapsed=true]") + printable(title);
}

std::string CiLog::close_group(std::int64_t id) const {
  if (service_ == Service::kGitHub) return "::endgroup::";
  return service_ == Service::kNone ? "" : gitlab_section("end", id, "");
}

std::string CiLog::unfolded(std::string_view step, std::string_view output) {
  std::string lines;
  while (!output.empty()) {
    if (!lines.empty()) lines += '\n';
    lines.append("[").append(printable(step)).append("] ").append(take_until(output, '\n'));
  }
  // GitHub's runner obeys this older form of a command anywhere in a line.
  return absl::StrReplaceAll(lines, {{"##[", "## ["}});
}

std::string CiLog::error(std::string_view title, std::string_view message,
                         std::string_view output) const {
  // The runner keeps only the first 4,096 characters.
  constexpr std::size_t kQuotedBytes = 2000;
  if (service_ == Service::kGitHub) {
    std::string text = std::string(message).append("\n\n").append(last_lines(output, kQuotedBytes));
    absl::StripTrailingAsciiWhitespace(&text);
    return "::error title=" + github_escape(title, "%\n:,") + "::" + github_escape(text);
  }
  if (service_ == Service::kNone) return "";
  return "\033[31;1mERROR: " + printable(title) + ": " + printable(message) + "\033[0m";
}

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
