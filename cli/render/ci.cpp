#include "cli/render/ci.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <ctime>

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

}  // namespace flow
