#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/executors/executor.hpp"

// Slurm's command line. Every call here that runs a command blocks until it ends.
namespace flow {

/// What Slurm said in answer to a command.
struct SlurmReply {
  bool ok = false;
  std::string text;

  /// On one line.
  [[nodiscard]] std::string words() const;
  /// Whether asking again later may give another answer.
  [[nodiscard]] bool is_passing() const;
  /// From sbatch; empty where it gave none.
  [[nodiscard]] std::string job_id() const;
};

struct QueuedJob {
  std::string id;
  std::string state;
  std::string node;
  std::string reason;
  int wait_status = 0;
  /// It may run in any of several partitions or qualities of service, and `reason` is about one.
  bool has_alternatives = false;

  /// Nothing of it runs, nor ever will.
  [[nodiscard]] bool has_ended() const;
  /// It asks for more than it can ever have. Most clusters let such a job wait for ever.
  [[nodiscard]] bool is_impossible() const;
};

/// This user's jobs by name, ended ones included for as long as Slurm remembers them.
using SlurmQueue = std::multimap<std::string, QueuedJob>;
SlurmQueue parse_slurm_queue(std::string_view text);

/// How to reach one cluster.
struct SlurmClient {
  std::string folder;                 ///< Of sbatch, squeue and scancel.
  std::vector<std::string> settings;  ///< SLURM_CONF and the like, as NAME=value.

  /// By a step's environment, and failing that the daemon's. Nothing where there is no sbatch.
  static std::optional<SlurmClient> find(const std::vector<std::string>& environment);

  /// sbatch writes its answer straight to `record`, and so keeps that open while it lives. The
  /// job inherits `variables`. Throws std::system_error.
  void submit(const std::vector<std::string>& options, const std::vector<std::string>& variables,
              int record) const;

  [[nodiscard]] SlurmReply queue() const;

  /// A signal for the jobs' supervisors, or zero to take the jobs off the queue.
  [[nodiscard]] SlurmReply cancel(const std::vector<std::string>& job_ids, int signal) const;

  auto operator<=>(const SlurmClient&) const = default;
};

std::string slurm_job_name(const AttemptId& id);

/// The options of sbatch that follow from the spec.
std::vector<std::string> sbatch_options(const AttemptSpec& spec);

}  // namespace flow
