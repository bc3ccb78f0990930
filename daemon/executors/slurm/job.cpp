#include "daemon/executors/slurm/job.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <stdexcept>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/supervisor/process_tree.hpp"
#include "shared/supervisor/supervisor.hpp"

namespace flow {
namespace {

constexpr int kNoSpoolExit = 97;
constexpr int kNoProgramExit = 98;

/// What a job learns from Slurm and passes on to its command.
constexpr std::array<std::string_view, 6> kJobVariablePrefixes{"SLURM_",
                                                               "SLURMD_",
                                                               "CUDA_VISIBLE_DEVICES=",
                                                               "ROCR_VISIBLE_DEVICES=",
                                                               "ZE_AFFINITY_MASK=",
                                                               "GPU_DEVICE_ORDINAL="};

Assignment open_sealed_assignment(const Caller& job) {
  const auto clear = open_box(from_base64(job.variable("FLOW_JOB_KEY").value_or("")).value_or(""),
                              read_file(std::string(job.variable("FLOW_JOB_FILE").value_or("")),
                                        std::numeric_limits<std::size_t>::max()));
  if (!clear) throw std::runtime_error("The assignment is damaged, or is meant for another job");
  WireReader in(*clear);
  const WallTime staged_at{Duration(in.number())};
  std::optional<Assignment> assignment = decode_assignment(in.text());
  if (!assignment) throw std::runtime_error("Another version of flowd submitted this job");
  // Time in the queue spends the sandbox's lifetime, but not the attempt's.
  if (Duration& left = assignment->spec.sandbox_remaining; left > Duration::zero()) {
    left = std::clamp(left - (wall_now() - staged_at), Duration(1), left);
  }
  return std::move(*assignment);
}

void add_job_variables(const Caller& job, std::vector<std::string>& environment) {
  const auto is_slurms = [](const std::string& variable) {
    return std::ranges::any_of(kJobVariablePrefixes, [&](std::string_view prefix) {
      return variable.starts_with(prefix);
    });
  };
  for (const std::string& variable : job.environment) {
    if (!is_slurms(variable)) continue;
    const std::string name = variable.substr(0, variable.find('=') + 1);
    std::erase_if(environment, [&](const std::string& each) { return each.starts_with(name); });
    environment.push_back(variable);
  }
}

Fd claim_attempt(const Spool& spool, const AttemptId& id) {
  const std::string path = spool.attempt(id.text());
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file && errno != EEXIST) throw_errno(path);
  return file;
}

void supervise_job() {
  shed_inheritance(-1);
  Caller job = Caller::current();
  SupervisorPost post = SupervisorPost::take_up(Fd());
  post.scope = std::string(job.variable("SLURM_JOB_ID").value_or("")) + '@' +
               std::string(job.variable("SLURMD_NODENAME").value_or("").substr(0, 64));
  Assignment assignment = open_sealed_assignment(job);
  const Spool spool(assignment.spool);
  Fd file = claim_attempt(spool, assignment.spec.id);
  if (!file) return;
  ::unlink(spool.side_file(assignment.spec.id.text(), SideFile::kAssignment).c_str());
  // Scripts change to this folder, and sbatch gives the daemon's. The last of a name counts.
  job.environment.push_back("SLURM_SUBMIT_DIR=" + assignment.spec.directory);
  add_job_variables(job, assignment.spec.environment);
  Supervisor(post, std::move(assignment), std::move(file)).run();
}

std::string describe_job(const QueuedJob& job) {
  return "Slurm job " + job.id + (job.node.empty() ? "" : " on " + job.node);
}

}  // namespace

std::string job_script_option() {
  return R"(--wrap=[ -w "${FLOW_JOB_FILE%/*}" ] || exit )" + std::to_string(kNoSpoolExit) +
         R"(; [ -x "$FLOW_JOB_PROGRAM" ] || exit )" + std::to_string(kNoProgramExit) +
         R"(; [ -e "$FLOW_JOB_FILE" ] || exit 1; exec "$FLOW_JOB_PROGRAM" )" +
         std::string(kJobArgument) + R"( 2>>"$FLOW_JOB_LOG")";
}

std::vector<std::string> stage_job(const Spool& spool, const AttemptSpec& spec,
                                   const std::string& program) {
  WireWriter out;
  out.number(wall_now().time_since_epoch().count()).text(encode_assignment(spool.root(), spec));
  const std::string key = random_bytes(kBoxKeyBytes);
  const std::string path = spool.side_file(spec.id.text(), SideFile::kAssignment);
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), seal_box(key, out.take()));
  return {"FLOW_JOB_FILE=" + path, "FLOW_JOB_KEY=" + to_base64(key), "FLOW_JOB_PROGRAM=" + program,
          "FLOW_JOB_LOG=" + spool.side_file(spec.id.text(), SideFile::kJobLog)};
}

bool forestall_job(const Spool& spool, const AttemptId& id, AttemptResult& result) {
  Fd file = claim_attempt(spool, id);
  if (!file) return false;
  AttemptWriter writer(std::move(file));
  writer.begin({});
  writer.finish(result);
  return true;
}

AttemptResult explain_unclaimed(const Spool& spool, const AttemptId& id, const QueuedJob& job,
                                const std::string& program) {
  if (job.state != "FAILED" || !WIFEXITED(job.wait_status)) return explain_lost_job(job);
  std::string cause;
  if (WEXITSTATUS(job.wait_status) == kNoSpoolExit) {
    cause = "cannot see the spool " + spool.root() +
            ": give --slurm-spool a folder that every node shares and may write to";
  } else if (WEXITSTATUS(job.wait_status) == kNoProgramExit) {
    cause = "cannot see " + program + ": install it at a path that every node has";
  } else {
    const Fd log(
        ::open(spool.side_file(id.text(), SideFile::kJobLog).c_str(), O_RDONLY | O_CLOEXEC));
    const SlurmReply said{.text = read_at(log.get(), 0, 1000)};
    if (said.text.empty()) return explain_lost_job(job);
    cause = "cannot run " + program + ": " + said.words();
  }
  return {.ending = Ending::kUnrunnable, .detail = describe_job(job) + ' ' + cause};
}

AttemptResult explain_lost_job(const QueuedJob& job) {
  const std::map<std::string_view, std::string_view> causes{
      {"", "has left the queue without a result"},
      {"CANCELLED", "was cancelled from outside, as by scancel"},
      {"NODE_FAIL", "was lost with its node"},
      {"TIMEOUT", "reached Slurm's time limit"},
      {"OUT_OF_MEMORY", "ran out of memory: raise resources.memory"},
      {"PREEMPTED", "was preempted"}};
  const auto cause = causes.find(job.state);
  std::string detail = describe_job(job) + ' ';
  detail += cause != causes.end() ? cause->second : "ended without a result";
  if (!job.state.empty())
    detail += " (" + job.state + (job.reason.empty() ? "" : ", " + job.reason) + ")";
  return {.ending = Ending::kLost, .detail = std::move(detail)};
}

bool may_be_slurms_doing(const AttemptResult& result) {
  return result.ending == Ending::kSignalled || result.ending == Ending::kLost ||
         (result.ending == Ending::kExited && result.code != 0);
}

QueuedJob job_of_supervisor(const SupervisorRecord& supervisor) {
  std::string_view scope = supervisor.scope;
  return {.id = std::string(take_until(scope, '@')), .node = std::string(scope)};
}

void run_job() {
  try {
    supervise_job();
  } catch (const std::exception& error) {
    std::ignore = std::fputs(error.what(), stderr);
    ::_exit(EXIT_FAILURE);
  }
  ::_exit(EXIT_SUCCESS);
}

}  // namespace flow
