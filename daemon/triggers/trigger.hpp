#pragma once

#include <string>

#include "daemon/store/records.hpp"
#include "daemon/store/triggers.hpp"
#include "shared/flow/trigger.hpp"

namespace flow {

class Transaction;

struct Trigger {
  /// Throws Error where the machine has lost the trigger's time zone.
  static Trigger load(TriggerRecord row);

  /// For a schedule.
  [[nodiscard]] ScheduleSlot slot_at(WallTime time) const;

  TriggerRecord row;
  TriggerSpec spec;
  std::string new_secret;  ///< In clear, for the one reply that shows it.
};

/// What sets one kind of trigger apart. Each has a file in kinds/, and a line in trigger.cpp.
/// The functions change the row and leave saving it to the caller.
struct KindRules {
  using Hook = void (*)(Transaction&, Trigger&);

  const char* run_trigger;  ///< The `trigger` of its runs.
  bool has_payload = false;
  bool needs_daemon = true;  ///< No flowctl starts a daemon when it is to fire.
  Hook arm = nullptr;        ///< It is new, or what fires it has changed.
  Hook resume = nullptr;     ///< Optional.
  /// Needed where `arm` sets `next_run_at`. The daemon has been up since `serving_since`.
  void (*on_due)(Transaction&, Trigger&, WallTime serving_since) = nullptr;
};

const KindRules& rules_of(TriggerKind kind);

/// How long a one-time schedule or a built-in event waits after a refusal.
inline constexpr Duration kFiringRetryDelay = std::chrono::minutes(3);

/// As for Debian's cron, a clock that goes back further than this has been corrected, and the new
/// time is believed. After a smaller step a schedule waits, so that no slot fires twice.
inline constexpr Duration kClockCorrection = std::chrono::hours(3);

}  // namespace flow
