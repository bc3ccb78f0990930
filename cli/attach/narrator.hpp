#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/attach/live_steps.hpp"
#include "cli/attach/screen.hpp"
#include "cli/render/ci.hpp"

namespace flow {

enum class Voice : std::uint8_t {
  kFull,
  kDelays,  ///< Only why the command is not running yet, or again: for `exec`.
  kQuiet,
};

/// Tells on stderr what a run does. It says each thing once, though events may come again.
class Narrator {
 public:
  /// Suggested commands start with `invocation`.
  Narrator(Screen& screen, const Terminal& err, Voice voice, std::string invocation);

  void on_event(const Json& event);
  /// A line that only the full voice says.
  void aside(const std::string& text);
  /// The last words. A failure is told even when quiet.
  void conclude(const Json& run);

  /// When the live area next needs `redraw`, or -1.
  [[nodiscard]] int redraw_in_ms() const;
  void redraw();

 private:
  void remark(const std::string& text);
  void on_run(const Json& run);
  void on_attempt_started(const Json& event);
  void on_step(const Json& step);
  void tell_placement(const std::string& label, const Json& step);
  void tell_backoff(const std::string& label, const Json& step);
  void tell_retry(const std::string& label, const std::string& why, const std::string& next);
  void tell_end(const std::string& label, const Json& step);
  void tell(std::string_view status, const std::string& text);
  void tell_commands(const std::vector<std::string>& commands);
  void close_group();
  bool first_time(const std::string& what) { return told_.insert(what).second; }

  Screen& screen_;
  Terminal err_;
  Voice voice_;
  std::string invocation_;
  CiLog ci_;
  bool live_;
  LiveSteps live_steps_;
  std::chrono::steady_clock::time_point next_redraw_;
  std::optional<std::int64_t> open_group_;
  std::map<std::string, std::string> child_labels_;     ///< By run id: "deploy/".
  std::map<std::string, std::string> untold_failures_;  ///< By step id.
  std::set<std::string> told_;
};

}  // namespace flow
