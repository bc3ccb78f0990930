#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/attach/failure_tails.hpp"
#include "cli/attach/live_steps.hpp"
#include "cli/attach/screen.hpp"
#include "cli/render/ci.hpp"
#include "shared/protocol/events.hpp"

namespace flow {

enum class Voice : std::uint8_t {
  kFull,
  kDelays,  ///< Only why the command is not running yet, or again: for `exec`.
  kQuiet,
  kSilent,  ///< Not even a failure, for which an `exec` has its exit code.
};

/// Tells on stderr what a run does. It says each thing once, though events may come again.
class Narrator {
 public:
  /// Suggested commands start with `invocation`. A CI's log is given failed steps' `tails`.
  Narrator(Screen& screen, const Terminal& err, Voice voice, std::string invocation,
           const FailureTails* tails = nullptr);

  void on_event(const ProgressEvent& event);
  /// A line that only the full voice says.
  void aside(const std::string& text);
  /// The last words. A failure is told even when quiet.
  void conclude(const RunView& run);

  /// Takes the live area away for as long as a step may use the terminal without flowctl.
  void make_way(bool needed);

  /// When the live area next needs `redraw`, or -1.
  [[nodiscard]] int redraw_in_ms() const;
  void redraw();

 private:
  void remark(const std::string& text);
  void on_run(const RunView& run);
  void on(const RunEvent& event) { on_run(event.run); }
  void on(const StepEvent& event);
  void on(const AttemptStartedEvent& event);
  void on(const AttemptEndedEvent& event);
  void on(const JoinedEvent& event);
  void on(const WaitingEvent& event);
  void tell_placement(const std::string& label, const StepView& step);
  void tell_pool_wait(const std::string& label, const StepView& step);
  void tell_backoff(const std::string& label, const StepView& step);
  void tell_retry(const std::string& label, const std::string& why, const std::string& next);
  void tell_end(const std::string& label, const StepView& step);
  void tell(Status status, const std::string& text);
  void tell_commands(const std::vector<std::string>& commands);
  void close_group();
  void unfold(const std::string& label, const AttemptView& failed);
  bool first_time(const std::string& what) { return told_.insert(what).second; }

  Screen& screen_;
  Terminal err_;
  Voice voice_;
  std::string invocation_;
  CiLog ci_;
  const FailureTails* tails_;
  bool live_;
  bool makes_way_ = false;
  LiveSteps live_steps_;
  std::chrono::steady_clock::time_point next_redraw_;
  std::optional<std::int64_t> open_group_;
  std::set<std::int64_t> folded_;                        ///< Attempts.
  std::map<std::string, std::string> child_labels_;      ///< By run id: "deploy/".
  std::map<std::int64_t, std::string> untold_failures_;  ///< By step id.
  std::set<std::string> told_;
};

}  // namespace flow
