#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/engine/clock.hpp"
#include "daemon/executors/executor.hpp"
#include "shared/protocol/lease.hpp"

namespace flow {

struct Lease {
  AttemptId attempt;
  std::string org;
  std::string holder;  ///< The digest of what its runner shows with each request.
  LeaseTerms terms;
  std::int64_t fence = 0;
};

/// Stands for the lock on an attempt's file, where the attempt runs on another machine. Renewals
/// are kept in memory alone: they cost no commit, and a new daemon counts its own start as one.
/// Safe from any thread.
class Leases {
 public:
  explicit Leases(const Clock& clock) : clock_(clock) {}

  /// Its runner starts nothing before its first renewal.
  void grant(Lease lease) { add(std::move(lease), false); }
  /// One that an earlier daemon granted.
  void adopt(Lease lease) { add(std::move(lease), true); }
  /// False where the attempt has no lease. The runner hears of it with its next renewal.
  bool cancel(const AttemptId& id, bool force);
  bool forget(const AttemptId& id);

  /// Nothing where the lease has ended, or is not this holder's.
  std::optional<RenewalView> renew(const AttemptId& id, const std::string& org,
                                   const std::string& holder);
  [[nodiscard]] bool is_held_by(const AttemptId& id, const std::string& org,
                                const std::string& holder) const;

  /// Those that have run out, and those that were cancelled before their runner began.
  std::vector<AttemptEnded> take_ended();
  /// As an uptime.
  [[nodiscard]] std::optional<Duration> next_end() const;

  struct State {
    Lease lease;
    std::optional<Duration> since_renewal;
    Duration left{};
  };
  [[nodiscard]] std::vector<State> list(const std::string& org) const;

 private:
  struct Entry {
    Lease lease;
    bool may_run = false;
    std::optional<Duration> renewed;
    Duration ends{};
    bool cancelled = false;
    bool forced = false;
  };

  void add(Lease lease, bool may_run);
  void end_at(Entry& entry, Duration time);

  const Clock& clock_;
  mutable std::mutex mutex_;
  std::map<AttemptId, Entry> entries_;
  std::set<std::pair<Duration, AttemptId>> by_end_;
};

}  // namespace flow
