#pragma once

#include <atomic>
#include <cstdint>

#include "shared/protocol/lease.hpp"

namespace flow {

/// When a runner's lease was last renewed, in memory that its processes share. One of them talks to
/// the server, and the supervisor acts on this, so nothing that holds up the one delays the other.
class SharedLease {
 public:
  /// It lasts as long as the process. Throws std::system_error.
  static SharedLease* share(LeaseTerms terms);

  [[nodiscard]] const LeaseTerms& terms() const { return terms_; }
  /// As an uptime, from before the renewal was sent.
  [[nodiscard]] Duration renewed_at() const { return Duration(renewed_ms_); }
  void note_renewal(Duration sent_at) { renewed_ms_ = sent_at.count(); }

 private:
  explicit SharedLease(LeaseTerms terms) : terms_(terms) {}

  LeaseTerms terms_;
  std::atomic<std::int64_t> renewed_ms_ = 0;
};

/// A supervisor's side. The kernel sends it CONT whenever the lease's state may have changed, which
/// wakes it even if it was stopped, and at once after the machine has slept past that time.
class LeaseWatch {
 public:
  enum class State : std::uint8_t { kHeld, kEnding, kOver };

  /// Throws std::system_error.
  explicit LeaseWatch(const SharedLease& lease);
  LeaseWatch(const LeaseWatch&) = delete;
  LeaseWatch& operator=(const LeaseWatch&) = delete;
  ~LeaseWatch();

  /// Call it before the command starts, and after every wait.
  State look();

 private:
  const SharedLease& lease_;
  int timer_ = -1;
  Duration alarm_{};
};

}  // namespace flow
