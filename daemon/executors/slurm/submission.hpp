#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/executors/slurm/client.hpp"
#include "shared/supervisor/spool.hpp"

// Submitting a job so that no crash repeats or loses it. A record on the daemon's own disk is made
// durable and locked first. sbatch inherits the lock and writes its answer there, so a later daemon
// can wait for an sbatch that outlived this one, and read what it said. These calls block.
namespace flow {

/// Where Slurm attempts keep their files.
struct SlurmSite {
  std::string home;
  std::string program;  ///< flowd, as the nodes are to run it.
  Spool spool;

  /// The spool is a private folder in `shared_folder`. The home remembers it, for daemons that are
  /// started without one, and keeps to it while jobs are in flight. Nothing where none was ever
  /// set. Touches only the home. Throws std::system_error.
  static std::optional<SlurmSite> open(const std::string& home, const std::string& shared_folder);

  [[nodiscard]] std::string records() const { return home + "/slurm-jobs/"; }
  [[nodiscard]] std::string record(const AttemptId& id) const { return records() + id.text(); }
};

/// The present spool and every earlier one, which may still hold logs.
std::vector<Spool> slurm_spools_of(const std::string& home);

struct Submission {
  std::optional<SlurmClient> client;  ///< Nothing where sbatch was surely never run.
  SlurmReply reply;
};

Submission submit_job(const SlurmSite& site, const AttemptSpec& spec);

/// What an earlier daemon did about this attempt.
Submission recall_submission(const SlurmSite& site, const AttemptId& id);

}  // namespace flow
