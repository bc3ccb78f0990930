#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/engine/extension.hpp"
#include "daemon/process/config.hpp"
#include "shared/base/time.hpp"
#include "shared/os/file.hpp"
#include "shared/os/waker.hpp"
#include "shared/protocol/home_lock.hpp"

// The beginning and the end of flowd as a process.
namespace flow {

enum class StopCause : std::uint8_t { kIdle, kHomeDeleted, kSignal, kStop, kRestart };

std::string_view name_of(StopCause cause);

/// Sleeps until the daemon should end, and meanwhile keeps its socket in the home and returns freed
/// memory to the system. Make it before any thread, as it blocks TERM and INT.
class Lifetime {
 public:
  /// Without `idle_limit`, idleness never ends it.
  Lifetime(const Home& home, const HomeLock& lock, std::optional<Duration> idle_limit);

  /// Makes the home's socket.
  Fd listen();

  // These two are safe from any thread.

  /// Notes activity: soon after, freed memory is returned and the idle time starts afresh.
  void touch() const;
  void request(StopCause cause);

  /// Where `is_busy` holds when the idle time is up, only the next `touch` starts it again.
  /// `use_socket` is given each socket that replaces a deleted one.
  StopCause wait(const std::function<bool()>& is_busy,
                 const std::function<void(const Fd&)>& use_socket);

 private:
  void set_timer(Duration time) const;
  void settle();
  [[nodiscard]] bool has_socket() const;
  void replace_socket(const std::function<void(const Fd&)>& use_socket);

  const Home& home_;
  const HomeLock& lock_;
  ino_t socket_inode_ = 0;
  bool socket_failed_ = false;
  std::optional<Duration> idle_limit_;
  Fd signals_;
  Fd timer_;  ///< Until it is time to settle while `active_`, and else until the idle limit.
  mutable std::atomic<bool> active_ = false;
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

/// Sets the umask, limits, signals and allocator that a daemon needs.
void prepare_process();

/// Tells the flowctl that started this process that the home is served, and lets go of its pipe.
void report_ready();

/// Logs the start, and tells whoever started the daemon.
void announce_start(const Home& home, const Config& config,
                    const std::vector<std::string>& addresses);

/// Exits, or starts afresh in place. Connections are cut, and their clients send again.
[[noreturn]] void end_process(const Home& home, const Config& config, StopCause cause);

}  // namespace flow
