#include "daemon/upkeep/retention.hpp"

#include <ctime>
#include <thread>

#include "daemon/base/instant.hpp"
#include "daemon/base/log.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/upkeep/prune.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// A busy home's runs expire as often as they ended, and one pass takes many at little more cost.
constexpr Duration kRestBetweenPrunes = std::chrono::minutes(1);
/// As good as for ever, and far from overflowing a time.
constexpr std::int64_t kMostDaysKept = 36'500;

/// The standard library's sleep would not count the time that the machine sleeps.
void sleep_until_wall_time(WallTime time) {
  const timespec until{std::chrono::ceil<std::chrono::seconds>(time.time_since_epoch()).count(), 0};
  while (::clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, nullptr) == EINTR) {
  }
}

}  // namespace

WallTime prune_expired(Engine& engine, Readers& readers, const LogFiles& logs, Duration keep,
                       WallTime now) {
  const PruneScope scope{.until = now - keep};
  const Pruned pruned = prune_history(engine, readers, logs, scope, now);
  const std::optional<WallTime> oldest =
      readers.read([&](Database& db) { return store::first_history_after(db, scope.until); });
  // What has yet to end cannot expire before `keep` from now.
  const WallTime next_expiry = std::min(oldest.value_or(now), now) + keep;
  return std::min(next_expiry, pruned.first_key_expiry.value_or(next_expiry));
}

void start_retention(Engine& engine, Readers& readers, const LogFiles& logs, std::int64_t days) {
  const Duration keep = std::chrono::days(std::min(days, kMostDaysKept));
  std::thread([&engine, &readers, &logs, keep] {
    while (true) {
      WallTime next{};
      try {
        next = prune_expired(engine, readers, logs, keep, wall_now());
      } catch (const std::exception& error) {
        log_event("prune_failed", {{"message", error.what()}});
      }
      sleep_until_wall_time(std::max(next, wall_now() + kRestBetweenPrunes));
    }
  }).detach();
}

}  // namespace flow
