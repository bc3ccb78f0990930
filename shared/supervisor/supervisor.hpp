#pragma once

#include <array>
#include <optional>
#include <string>

#include "shared/os/folders.hpp"
#include "shared/os/processes.hpp"
#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/capture.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/hosted_attempt.hpp"
#include "shared/supervisor/lease_watch.hpp"
#include "shared/supervisor/process_tree.hpp"
#include "shared/supervisor/spool.hpp"
#include "shared/supervisor/step_files.hpp"
#include "shared/supervisor/up_to_date.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {

/// What a supervising process keeps from one attempt to the next.
struct SupervisorPost {
  Fd signals;
  Fd channel;  ///< Unset once the daemon has gone, and in a cluster's job.
  bool in_job = false;
  std::string scope = pid_scope();
  int timer = -1;  ///< The kernel's number for it.

  std::optional<Hosting> hosting;

  /// Makes this process, which blocks every signal, the reaper of all its descendants.
  static SupervisorPost take_up(Fd channel, std::optional<Hosting> hosting = std::nullopt);

  /// Has the kernel send CONT at that time and each second after, in case this process is stopped.
  void continue_from(SteadyTime time) const;
};

/// Runs one attempt: starts its command, stores its output, enforces its deadlines and ends its
/// processes. None of that needs the daemon.
class Supervisor {
 public:
  Supervisor(SupervisorPost& post, Assignment assignment, Fd attempt_file);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  /// Returns when nothing of the attempt needs this process. Gives whether it may take another.
  bool run();

 private:
  /// Nothing where the attempt has been handed back, as one that never began.
  std::optional<AttemptResult> execute();
  /// The result, where the step has `sources` and its command is not to run.
  std::optional<AttemptResult> check_sources();
  void check_generated(AttemptResult& result);
  AttemptResult see_through(const std::optional<StepFiles>& files);
  std::optional<AttemptResult> launch();
  std::optional<AttemptResult> spawn(const Placement& placement);
  [[nodiscard]] bool may_hand_back() const;
  void await_reader();
  void await_command();
  void await_stragglers();
  void check_deadlines();
  void settle_leftovers(AttemptResult& result);
  void end_processes();
  void stay_with_leftovers(bool tracked);
  void keep_until_released();

  /// Waits for one round of events, or the deadline.
  void wait(SteadyTime deadline);
  void heed_lease();
  void read_signals();
  void read_channel();
  void obey(Order order);
  void announce_output();
  void stop(Ending ending, std::string detail = {});

  SupervisorPost& post_;
  Spool spool_;
  AttemptSpec spec_;
  Leftover leftover_;
  AttemptWriter writer_;
  Capture capture_{spec_, writer_};
  std::optional<FolderSnapshot> scratch_;  ///< From before the command.
  std::optional<UpToDateCheck> up_to_date_;
  SteadyTime deadline_;
  SteadyTime sandbox_end_;
  SteadyTime announcement_ = kNever;
  bool has_announced_ = false;

  ProcessTree tree_;
  std::optional<HostedAttempt> hosted_;
  std::optional<LeaseWatch> lease_;
  std::optional<AttemptResult> stopped_;  ///< Why the command was not left to finish.
  bool forced_ = false;
  bool released_ = false;
};

/// The life of a local supervisor: takes assignments from `channel` for as long as it may.
void serve_assignments(Fd channel, std::optional<Hosting> hosting = std::nullopt);

}  // namespace flow
