#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <unordered_map>
#include <vector>

#include "daemon/executors/executor.hpp"
#include "daemon/executors/hosted/hosts.hpp"
#include "daemon/executors/local/launch_queue.hpp"
#include "daemon/executors/local/supervisor_pool.hpp"
#include "daemon/executors/recovery.hpp"
#include "shared/os/background_jobs.hpp"
#include "shared/os/poller.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/spool.hpp"

namespace flow {

/// Runs attempts on this machine, each under a supervisor that outlives the daemon. That comes
/// from the attempt's host if it has one, and otherwise from the daemon's launcher.
///
/// An attempt's file is created and locked here, and the lock travels to the supervisor with the
/// assignment. So a locked file means that the attempt runs or soon will, and an unlocked one never
/// changes again: it shows an attempt that never began, one that ended, or one that was lost.
///
/// The caller's thread makes and removes a few small files for each attempt. All work that grows
/// with the size of a value or a folder is done on others.
class LocalExecutor final : public Executor {
 public:
  /// Throws std::system_error.
  LocalExecutor(Launcher launcher, Spool spool);

  [[nodiscard]] ExecutorTraits traits(ExecutorKind kind) const override {
    return {.takes_worker = kind != ExecutorKind::kCaller, .sandboxes_folder = spool_.sandbox("")};
  }

  void recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open) override;
  void watch_host(HostId host, const RunId& run) override { hosts_.watch(host, run); }
  void dismiss_host(HostId host) override { hosts_.dismiss(host); }
  void set_pace(std::size_t starts_for_each_core) override;
  void start(AttemptSpec spec) override;
  void cancel(const AttemptId& id, bool force) override;
  void forget(const AttemptId& id) override;
  void release(const SandboxId& id) override;
  void discard(const SandboxId& id) override;
  [[nodiscard]] int event_fd() const override { return poller_.fd(); }
  std::vector<ExecutorEvent> take_events() override;

  Hosts& hosts() { return hosts_; }

 private:
  struct Attempt {
    AttemptId id;
    SandboxId sandbox;
    std::shared_ptr<const AttemptSpec> spec;  ///< Kept while it may have to be launched again.
    HostId host{};
    bool adopted = false;
    bool waiting = false;  ///< In the queue, or for its sandbox to be made.
    int launches = 0;
    Fd channel;
    Fd lent;         ///< The channel of a hosted supervisor, until that is given the attempt.
    int watch = -1;  ///< In place of a channel, for an adopted attempt.
    std::vector<Order> orders;  ///< All given so far.
    bool unreadable = false;    ///< The daemon's log has said so.
  };

  enum class SandboxStage : std::uint8_t { kUnmade, kBeingMade, kMade };

  struct Sandbox {
    SandboxStage stage = SandboxStage::kUnmade;
    std::shared_ptr<const std::string> input;  ///< Until its file is written.
    bool releasing = false;
    std::set<AttemptId> running;
    std::vector<Leftover> leftovers;
  };

  // In local_launch.cpp.
  void enqueue(Attempt& attempt, bool first);
  void launch_waiting();
  void launch_hosted();
  void return_loan(Attempt& attempt);
  void take_news_of_hosts();
  void launch(Attempt& attempt);
  /// Does `work` in the background, and `then` here. Either may throw std::system_error.
  void work_ahead(const Attempt& attempt, std::function<void()> work,
                  std::function<void(Attempt&, bool done)> then);
  void make_sandbox_in_background(const Attempt& attempt, Sandbox& sandbox);
  void encode_in_background(const Attempt& attempt);
  Fd take_supervisor(Attempt& attempt, const Fd& file);
  void hand_over(Attempt& attempt, const Fd* encoded);
  void postpone(Attempt& attempt);
  void postpone_or_fail(Attempt& attempt, const std::system_error& error);
  void queue_again(Attempt& attempt);
  void fail_launch(const Attempt& attempt, const std::string& cause);

  // In local_recovery.cpp.
  void adopt(const Orphan& orphan);
  void watch(Attempt& attempt, const std::string& path);
  void unwatch(const Attempt& attempt);
  void read_watches();
  void signal_orders(const AttemptId& id);
  void investigate(const AttemptId& id, Absence absence);
  void investigate_again(const AttemptId& id, Absence absence, const std::system_error& error);
  void accept_outcome(const AttemptId& id, AttemptOutcome outcome);

  void give(Attempt& attempt, Order order);
  void read_channel(Attempt& attempt);
  void read_report(Attempt& attempt, Message message);
  void read_long_report(const AttemptId& id, Message message);
  void accept_report(const AttemptId& id, std::optional<Report> report);
  void detach_channel(Attempt& attempt, bool reusable);
  void conclude(const AttemptId& id, AttemptOutcome outcome);
  void finish_release(const SandboxId& id);

  Spool spool_;
  Poller poller_;
  BackgroundJobs jobs_;          ///< Those that wait for other processes.
  BackgroundJobs file_jobs_{2};  ///< Large values on their way to or from a command.
  BackgroundJobs removals_{2};   ///< Apart, as one folder may take minutes.
  SupervisorPool pool_;
  LaunchQueue queue_{jobs_};
  Hosts hosts_{Home(spool_.root())};
  Fd watcher_;                       ///< inotify, once an attempt has been adopted.
  std::vector<Leftover> inherited_;  ///< Until `recover`.
  std::map<AttemptId, Attempt> attempts_;
  std::size_t starts_left_ = SIZE_MAX;  ///< In this turn, for runs that have other commands.
  std::set<int> being_forked_;          ///< Channels whose supervisors have yet to speak.
  std::unordered_map<int, Attempt*> by_channel_;
  std::unordered_map<int, Attempt*> by_watch_;
  std::map<SandboxId, Sandbox> sandboxes_;
  std::set<AttemptId>
      small_files_;  ///< Ended attempts whose files hold little, and nothing to keep.
  std::vector<ExecutorEvent> events_;
};

}  // namespace flow
