#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include "shared/protocol/run.hpp"

namespace flow {

bool runs_on_github_actions();

/// "add-mask" for a line that GitHub's runner reads as `::add-mask ...::...`; otherwise empty.
std::string_view workflow_command_name(std::string_view line);

/// The lines that a CI service's log viewer understands; each is empty where there is none.
class CiLog {
 public:
  enum class Service : std::uint8_t { kNone, kGitHub, kGitLab };

  explicit CiLog(Service service) : service_(service) {}
  static CiLog detect();

  [[nodiscard]] bool folds() const { return service_ != Service::kNone; }

  [[nodiscard]] std::string open_group(std::int64_t id, std::string_view title) const;
  [[nodiscard]] std::string close_group(std::int64_t id) const;
  /// A failed step's plain output once more, outside its fold, and with no power to give commands.
  [[nodiscard]] static std::string unfolded(std::string_view step, std::string_view output);
  /// GitHub shows it on the run's page, so there it has the last lines of `output` too.
  [[nodiscard]] std::string error(std::string_view title, std::string_view message,
                                  std::string_view output) const;

 private:
  Service service_;
};

/// A whole run as GitHub's Markdown: its outcome, and a table of its steps.
std::string markdown_summary(const RunView& run);

}  // namespace flow
