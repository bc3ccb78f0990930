#pragma once

#include <cstdint>
#include <string>

#include "shared/base/time.hpp"
#include "shared/protocol/fields.hpp"

// A command on another machine, the runner, holds its slot by a lease. Each side measures only
// lengths of time, on its own clock. The runner counts from before it sent the last renewal that
// was granted, and the server from when that arrived, so the runner's times come first.
namespace flow {

struct LeaseTerms {
  static constexpr Duration kUsual = std::chrono::seconds(30);
  static constexpr Duration kShortest = std::chrono::seconds(1);
  static constexpr Duration kLongest = std::chrono::hours(1);

  /// The outage that a command outlasts, even one that begins just before a renewal.
  Duration length = kUsual;

  [[nodiscard]] constexpr Duration renew_every() const { return length / 3; }
  [[nodiscard]] constexpr Duration try_again_every() const {
    return std::min<Duration>(length / 40, std::chrono::seconds(1));
  }
  /// TERM, and then KILL.
  [[nodiscard]] constexpr Duration stop_after() const { return length * 14 / 10; }
  [[nodiscard]] constexpr Duration kill_after() const { return length * 15 / 10; }
  /// The rest is for a busy runner to carry out its KILL, and for clocks of unequal speed.
  [[nodiscard]] constexpr Duration held_for() const {
    return kill_after() + std::max<Duration>(length / 10, std::chrono::milliseconds(500));
  }
};

/// Of an attempt's output, where its runner is asked to send that.
inline constexpr std::int64_t kMaxLeasedLogBytes = std::int64_t{1} << 30;
inline constexpr std::size_t kLeasedLogPieceBytes = std::size_t{512} << 10;

/// By Ending, as a runner reports them.
inline constexpr auto kEndingNames = std::to_array<std::string_view>(
    {"exited", "signalled", "timed_out", "sandbox_expired", "log_limit", "log_failed", "cancelled",
     "not_found", "not_executable", "unrunnable", "launch_failed", "lost"});

/// The code of the error for a lease that has ended, or is another runner's.
inline constexpr const char* kLeaseLostCode = "lease_lost";

/// The reply to a renewal.
struct RenewalView {
  std::int64_t fence = 0;
  bool cancelled = false;
  bool forced = false;  ///< With no grace period.
  FLOW_FIELDS(fence, cancelled, forced)
};

struct LeaseView {
  std::string id;
  std::string run_id;
  std::string flow;
  std::string host;
  std::int64_t fence = 0;
  double lease_seconds = 0;
  WallTime granted_at{};
  std::optional<WallTime> renewed_at;  ///< None until this daemon has heard from the runner.
  WallTime expires_at{};
  FLOW_FIELDS(id, run_id, flow, host, fence, lease_seconds, granted_at, renewed_at, expires_at)
};

struct LeaseList {
  std::vector<LeaseView> leases;
  FLOW_FIELDS(leases)
};

}  // namespace flow
