#pragma once

#include <optional>
#include <string>

#include "cli/client/client.hpp"
#include "shared/protocol/events.hpp"
#include "shared/supervisor/attempt.hpp"
#include "shared/supervisor/lease_watch.hpp"

namespace flow {

/// What a runner needs to run its command under a server's lease.
struct LeasePlan {
  ClientOptions server;
  std::string holder;  ///< Random. Only whoever knows it can renew the lease or end it.
  SharedLease* lease = nullptr;
  AttemptSpec command;  ///< All that is the same for each attempt.
};

/// A process that takes the daemon's end of a host's link, where the daemon is on another machine.
/// It has a session of its own, so that a command keeps its slot while flowctl is stopped, and
/// after it is killed.
class LeaseRenewer {
 public:
  /// Forks, so make it before any thread. Throws std::system_error.
  LeaseRenewer(const LeasePlan& plan, const Fd& link);
  LeaseRenewer(const LeaseRenewer&) = delete;
  LeaseRenewer& operator=(const LeaseRenewer&) = delete;
  ~LeaseRenewer();

  /// Each event of the run's stream, unless the run is another caller's.
  void on_event(const ProgressEvent& event);
  [[nodiscard]] bool is_in_attempt() const { return in_attempt_; }

  [[nodiscard]] int fd() const { return channel_.get(); }
  /// How an attempt has ended, where the server could not be told. No other follows it.
  std::optional<AttemptResult> take_untold_result();

 private:
  Fd channel_;
  pid_t pid_ = 0;
  std::string folder_;
  AttemptId newest_attempt_;
  bool in_attempt_ = false;
  bool run_has_ended_ = false;
};

}  // namespace flow
