#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "daemon/executors/executor.hpp"
#include "daemon/executors/local/supervisor_pool.hpp"
#include "daemon/executors/recovery.hpp"
#include "shared/os/background_jobs.hpp"
#include "shared/os/poller.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/spool.hpp"

namespace flow {

/// Runs attempts on this machine, each under a supervisor that outlives the daemon.
///
/// An attempt's file is created and locked here, and the lock travels to the supervisor with the
/// assignment. So a locked file means that the attempt runs or soon will, and an unlocked one never
/// changes again: it shows an attempt that never began, one that ended, or one that was lost.
class LocalExecutor final : public Executor {
 public:
  /// Throws std::system_error.
  LocalExecutor(Launcher launcher, Spool spool);

  [[nodiscard]] ExecutorTraits traits(ExecutorKind /*kind*/) const override {
    return {.sandboxes_folder = spool_.sandbox("")};
  }

  void recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open) override;
  void start(AttemptSpec spec) override;
  void cancel(const AttemptId& id, bool force) override;
  void forget(const AttemptId& id) override;
  void release(const SandboxId& id) override;
  void discard(const SandboxId& id) override;
  [[nodiscard]] int event_fd() const override { return poller_.fd(); }
  std::vector<ExecutorEvent> take_events() override;

 private:
  struct Attempt {
    AttemptId id;
    SandboxId sandbox;
    std::string assignment;  ///< Empty for one that an earlier daemon started.
    bool waiting = false;
    int launches = 0;
    Fd channel;
    int watch = -1;             ///< In place of a channel, for an adopted attempt.
    std::vector<Order> orders;  ///< All given so far.
    std::size_t orders_signalled = 0;
  };

  struct Sandbox {
    bool prepared = false;
    bool releasing = false;
    std::set<AttemptId> running;
    std::vector<Leftover> leftovers;
  };

  void launch_waiting();
  void launch(Attempt& attempt);
  void fail_launch(Attempt& attempt, const std::string& cause);
  void give(Attempt& attempt, Order order);
  void read_channel(Attempt& attempt);
  void detach_channel(Attempt& attempt, bool reusable);

  void adopt(const Orphan& orphan);
  void watch(Attempt& attempt, const std::string& path);
  void unwatch(const Attempt& attempt);
  void read_watches();
  void signal_orders(Attempt& attempt);
  void investigate(const AttemptId& id, Absence absence);
  void accept_outcome(const AttemptId& id, AttemptOutcome outcome);

  void conclude(const AttemptId& id, AttemptOutcome outcome);
  void finish_release(const SandboxId& id);

  Spool spool_;
  Poller poller_;
  BackgroundJobs jobs_;
  SupervisorPool pool_;
  Fd watcher_;  ///< inotify, once an attempt has been adopted.
  std::map<AttemptId, Attempt> attempts_;
  std::deque<AttemptId> waiting_;  ///< For a supervisor.
  std::set<int> being_forked_;     ///< Channels whose supervisors have yet to speak.
  std::unordered_map<int, Attempt*> by_channel_;
  std::unordered_map<int, Attempt*> by_watch_;
  std::map<SandboxId, Sandbox> sandboxes_;
  std::set<AttemptId> small_logs_;  ///< Ended attempts whose files hold nothing to keep.
  std::vector<ExecutorEvent> events_;
};

}  // namespace flow
