#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/executors/executor.hpp"
#include "daemon/executors/slurm/poll_schedule.hpp"
#include "daemon/executors/slurm/submission.hpp"
#include "shared/os/background_jobs.hpp"
#include "shared/supervisor/channel.hpp"

namespace flow {

/// Sees attempts through Slurm. It has a thread to itself, as a shared filesystem may stall, and
/// runs Slurm's commands on yet others. Neither inotify nor locks work across machines, so while
/// there are jobs it polls: the spool for their output and results, and the queue for the rest.
class Submitter {
 public:
  using Reporter = std::function<void(ExecutorEvent)>;

  Submitter(SlurmSite site, Reporter report) : site_(std::move(site)), report_(std::move(report)) {}

  /// The only call for other threads: has `serve` make one of the calls below.
  void post(BackgroundJobs::Sequel call) { background_.post(std::move(call)); }

  /// Returns after `dismiss`.
  void serve();
  void dismiss() { dismissed_ = true; }

  // As in Executor.
  void recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open);
  void start(AttemptSpec spec);
  void give(const AttemptId& id, Order order);
  void forget(const AttemptId& id);
  void release(const SandboxId& id);
  void discard(const SandboxId& id);

 private:
  enum class Stage : std::uint8_t {
    kInLine,      ///< For sbatch.
    kSubmitting,  ///< sbatch runs.
    kUnsure,      ///< It gave no id, yet may have made a job.
    kSubmitted,
  };

  struct Job {
    AttemptId id;
    SandboxId sandbox;
    std::optional<AttemptSpec> spec;  ///< Until it is submitted; never for an adopted attempt.
    Stage stage = Stage::kInLine;
    SlurmClient client;
    std::uint64_t since_round = 0;  ///< Only later rounds of squeue can speak of it.
    AttemptPlaced placed;
    bool claimed = false;
    bool left_queue = false;
    std::int64_t size = 0;
    bool awaits_verdict = false;  ///< It has failed, and Slurm has yet to say whether it did that.
    std::vector<Order> orders;
    std::size_t orders_sent = 0;
  };

  struct Sandbox {
    bool prepared = false;
    bool releasing = false;
    std::set<AttemptId> running;
  };

  /// What is to be sent to a cluster with one scancel: a signal, or zero to remove the jobs.
  using Scancel = std::pair<SlurmClient, int>;

  Job& enrol(const AttemptId& id, const SandboxId& sandbox);
  void submit_next();
  void accept_submission(const AttemptId& id, const Submission& submission);
  void conclude(Job& job, std::optional<AttemptResult> result);
  void place(Job& job, const QueuedJob& where);

  void read_spool();
  bool read_job_file(Job& job);
  /// Ends an attempt that no job has claimed, and takes its job off the queue. Gives whether it
  /// did.
  bool forestall(Job& job, AttemptResult result);

  void ask_queues();
  void accept_queue(const SlurmClient& client, const SlurmReply& reply);
  void accept_listing(Job& job, const QueuedJob* listed);
  void settle(Job& job, const QueuedJob& ended);
  void send_orders();
  void run_scancel(const Scancel& scancel, std::vector<std::string> job_ids,
                   std::vector<AttemptId> attempts);

  SlurmSite site_;
  Reporter report_;
  BackgroundJobs background_;
  std::map<AttemptId, Job> jobs_;
  std::map<SandboxId, Sandbox> sandboxes_;
  std::deque<AttemptId> line_;
  int submitting_ = 0;
  std::map<SlurmClient, std::vector<std::string>> unwanted_;  ///< Queued jobs of ended attempts.
  bool orders_due_ = false;
  PollSchedule spool_polls_{Duration(50), std::chrono::seconds(2)};
  PollSchedule queue_polls_{Duration(250), std::chrono::seconds(30)};
  std::uint64_t round_ = 0;
  std::size_t unanswered_ = 0;
  bool dismissed_ = false;
};

}  // namespace flow
