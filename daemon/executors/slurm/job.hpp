#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/executors/slurm/client.hpp"
#include "shared/supervisor/spool.hpp"

// What runs on a node, and how its assignment gets there: sealed in the spool, with the key in the
// job's environment. A job claims its attempt by creating the attempt's file, which only one can.
namespace flow {

/// The argument that makes flowd the supervisor of a job.
inline constexpr std::string_view kJobArgument = "--internal-slurm-job";

/// The option of sbatch that gives the job its script.
std::string job_script_option();

/// Writes the sealed assignment, and gives the variables that the job needs.
/// Throws std::system_error.
std::vector<std::string> stage_job(const Spool& spool, const AttemptSpec& spec,
                                   const std::string& program);

/// Claims the attempt in its job's place, so that it never starts, and gives it this result.
/// False where a job came first. Throws std::system_error.
bool forestall_job(const Spool& spool, const AttemptId& id, AttemptResult& result);

/// Why a job ended without claiming its attempt.
AttemptResult explain_unclaimed(const Spool& spool, const AttemptId& id, const QueuedJob& job,
                                const std::string& program);

/// Why a job ended other than by its supervisor's return.
AttemptResult explain_lost_job(const QueuedJob& job);

/// Slurm signals a job's processes directly, so to a supervisor its doing can look like the
/// command's own failure.
bool may_be_slurms_doing(const AttemptResult& result);

/// The id and node of the job in which this supervisor runs.
QueuedJob job_of_supervisor(const SupervisorRecord& supervisor);

[[noreturn]] void run_job();

}  // namespace flow
