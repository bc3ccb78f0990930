#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "daemon/engine/extension.hpp"
#include "shared/base/time.hpp"
#include "shared/os/file.hpp"
#include "shared/os/waker.hpp"
#include "shared/protocol/home_lock.hpp"

namespace flow {

enum class StopCause : std::uint8_t { kIdle, kHomeDeleted, kSignal, kStop, kRestart };

std::string_view name_of(StopCause cause);

/// Sleeps until the daemon should end. Make it before any thread, as it blocks TERM and INT.
class Lifetime {
 public:
  /// Without `idle_limit`, idleness never ends it.
  Lifetime(const Home& home, const HomeLock& lock, std::optional<Duration> idle_limit);

  // These two are safe from any thread.

  /// Starts the idle time afresh. It wakes nothing.
  void touch() const;
  void request(StopCause cause);

  /// Where `is_busy` holds when the idle time is up, only the next `touch` starts it again.
  StopCause wait(const std::function<bool()>& is_busy);

 private:
  const HomeLock& lock_;
  std::optional<Duration> idle_limit_;
  Fd signals_;
  Fd idle_timer_;
  Fd home_changes_;
  Waker requests_;
  std::atomic<StopCause> requested_ = StopCause::kStop;
};

/// Counts each of the engine's batches as activity, as any may end the last run or schedule.
class EngineActivity final : public Extension {
 public:
  explicit EngineActivity(const Lifetime& lifetime) : lifetime_(lifetime) {}

  std::optional<WallTime> next_due(Database& /*db*/) override {
    lifetime_.touch();
    return std::nullopt;
  }

 private:
  const Lifetime& lifetime_;
};

/// Returns once this process is the home's daemon. Gives instead the pid of one that already
/// serves.
std::optional<pid_t> claim_home(const Home& home, HomeLock& lock);

}  // namespace flow
