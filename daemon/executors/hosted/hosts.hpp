#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "daemon/executors/executor.hpp"
#include "shared/os/background_jobs.hpp"
#include "shared/os/poller.hpp"
#include "shared/os/processes.hpp"
#include "shared/protocol/home.hpp"

namespace flow {

/// The attached callers that supply their own runs' supervisors: see shared/protocol/host_link.hpp.
/// An attempt waits here, where it can still be cancelled, until its host has a supervisor for it.
/// So a host that is stopped or slow holds up nothing but its own run.
class Hosts {
 public:
  /// Throws std::system_error.
  explicit Hosts(Home home);

  /// Replaces the host's earlier link. Only this is called from other threads than the engine's.
  /// Throws std::system_error.
  void enrol(HostId id, Fd link);

  /// Leads to one HostLeft.
  void watch(HostId id, const RunId& run);

  void add_waiting(HostId id, const AttemptId& attempt);

  struct Loan {
    HostId host{};
    AttemptId attempt;
    Fd channel;
  };
  /// A waiting attempt, with a supervisor for it. Asks for more where there is none. Hosts
  /// take turns, and one that has a command going waits for a call with `for_busy_hosts`.
  std::optional<Loan> next(bool for_busy_hosts);
  /// Ends a loan. `channel` is unset unless its supervisor can take another attempt.
  void give_back(HostId id, Fd channel);

  /// One of its supervisors could start no command. Gives whether others are at work, whose end
  /// may make room.
  bool note_shortage(HostId id);

  /// Its run has ended. Its supervisors then exit while it is still being told so.
  void dismiss(HostId id);

  struct News {
    std::vector<HostLeft> left;
    std::vector<AttemptId> stranded;  ///< They waited for a host that has left.
    /// Their hosts can make no supervisor, for the reason given.
    std::vector<std::pair<AttemptId, std::string>> failed;
  };
  /// Readable when `take_news` or `next` has work.
  [[nodiscard]] int fd() const { return poller_.fd(); }
  void attend();
  News take_news();

 private:
  struct Host {
    Fd link;  ///< Unset until it has found this daemon.
    std::optional<RunId> run;
    std::deque<AttemptId> waiting;
    std::vector<Fd> idle;
    std::size_t asked = 0;
    std::size_t lent = 0;
    SteadyTime last_return;     ///< Of a supervisor that can be used again.
    bool resting = false;       ///< It is asked for no more for a while.
    bool being_sought = false;  ///< A look at its presence is due.
  };

  std::optional<Loan> lend(HostId id, Host& host);
  void read_link(HostId id);
  void accept_offer(HostId id, Host& host, Fd channel);
  void accept_refusal(HostId id, Host& host, std::string cause);
  void rest(HostId id, Host& host, Duration time);
  void unlink(Host& host);
  void seek(HostId id, Duration delay);
  void settle_presence(HostId id);

  Home home_;
  std::mutex mutex_;
  Poller poller_;
  BackgroundJobs timers_;
  std::map<HostId, Host> hosts_;
  std::map<int, HostId> by_link_;
  std::set<HostId> changed_;  ///< Those for which `next` may have something to do.
  HostId last_served_{};
  News news_;
};

}  // namespace flow
