#include "daemon/store/sql.hpp"

#include <absl/strings/str_replace.h>

#include "daemon/store/deliveries.hpp"
#include "daemon/store/records.hpp"

namespace flow::store {

std::string with_stored_numbers(std::string_view sql) {
  const auto number = [](auto value) { return std::to_string(static_cast<int>(value)); };
  const auto numbers_through = [&](auto last) {
    std::string list = "0";
    for (int next = 1; next <= static_cast<int>(last); ++next) list += ", " + number(next);
    return list;
  };
  return absl::StrReplaceAll(std::string(sql),
                             {{"{run_succeeded}", number(RunStatus::kSucceeded)},
                              {"{runs_in_flight}", numbers_through(RunStatus::kWaitingApproval)},

                              {"{delivery_queued}", number(DeliveryOutcome::kQueued)},
                              {"{sandbox_closed}", number(SandboxState::kClosed)},
                              {"{step_queued}", number(Phase::kQueued)},
                              {"{step_approval}", number(Phase::kApproval)},
                              {"{step_paused}", number(Phase::kPaused)},
                              {"{steps_awaited}", numbers_through(Phase::kAwaitingPlace)},
                              {"{step_succeeded}", number(Phase::kSucceeded)},
                              {"{step_failed}", number(Phase::kFailed)},
                              {"{attempt_running}", number(AttemptStatus::kRunning)}});
}

}  // namespace flow::store
