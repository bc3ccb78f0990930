#include "daemon/executors/slurm/client.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <limits>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/supervisor/channel.hpp"

namespace flow {
namespace {

constexpr std::array kSlurmSettings{"SLURM_CONF", "SLURM_CONF_SERVER"};

/// The caller's defaults for sbatch that choose where a job runs, and cannot change what it does.
constexpr std::array<std::pair<const char*, const char*>, 6> kSbatchDefaults{{
    {"SBATCH_ACCOUNT", "account"},
    {"SBATCH_PARTITION", "partition"},
    {"SBATCH_QOS", "qos"},
    {"SBATCH_RESERVATION", "reservation"},
    {"SBATCH_CONSTRAINT", "constraint"},
    {"SBATCH_TIMELIMIT", "time"},
}};

/// Parts of Slurm's words for a controller that is away or busy, and for a queue that is full.
constexpr auto kPassingSlurmErrors = std::to_array<std::string_view>(
    {"Unable to contact", "Unable to establish control", "Unable to connect", "timed out",
     "Zero Bytes", "Connection", "Communication", "Message send failure", "Message receive failure",
     "Unexpected message", "missing socket", "shutting down", "temporarily", "backup controller",
     "standby mode", "Rate limit exceeded", "SubmitJob", "MaxJobCount"});

constexpr std::array<std::string_view, 9> kFinalJobStates{
    "COMPLETED", "FAILED",    "CANCELLED", "TIMEOUT",      "NODE_FAIL",
    "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY"};

/// In a session of its own, so that what stops the daemon does not stop it half way.
bool run_slurm_command(const std::vector<std::string>& arguments,
                       std::vector<std::string> environment, int output) {
  const pid_t pid = spawn_program(arguments.front(), arguments,
                                  {.streams = {std::nullopt, output, output},
                                   .detached = true,
                                   .environment = std::move(environment)});
  int status = 0;
  return TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0)) == pid && status == 0;
}

SlurmReply ask_slurm(const std::vector<std::string>& arguments,
                     const std::vector<std::string>& settings) {
  try {
    const Fd output = memory_file({});
    const bool ok = run_slurm_command(arguments, settings, output.get());
    ::lseek(output.get(), 0, SEEK_SET);
    return {ok, read_all(output.get(), std::numeric_limits<std::size_t>::max())};
  } catch (const std::system_error& error) {
    return {false, error.what()};
  }
}

bool is_job_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// From Slurm 23.02 it is CODE:SIGNAL, and before that the number that wait() gives.
int parse_wait_status(std::string_view text) {
  const bool is_pair = text.contains(':');
  const int first = parse_all_as<int>(take_until(text, ':')).value_or(0);
  return is_pair ? W_EXITCODE(first, parse_all_as<int>(text).value_or(0)) : first;
}

}  // namespace

std::string SlurmReply::words() const {
  constexpr std::size_t kLongestQuote = 500;
  std::string joined;
  for (std::string_view rest = text; !rest.empty() && joined.size() < kLongestQuote;) {
    const std::string_view line = trimmed(take_until(rest, '\n'));
    if (!line.empty()) joined.append(joined.empty() ? "" : "; ").append(line);
  }
  return joined;
}

bool SlurmReply::is_passing() const {
  return text.empty() || std::ranges::any_of(kPassingSlurmErrors, [&](std::string_view part) {
           return text.contains(part);
         });
}

std::string SlurmReply::job_id() const {
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    if (const std::string_view id = take_until(line, ';'); is_job_number(id))
      return std::string(id);
  }
  return {};
}

bool QueuedJob::has_ended() const { return std::ranges::contains(kFinalJobStates, state); }

bool QueuedJob::is_impossible() const {
  if (state != "PENDING" || has_alternatives) return false;
  return reason == "PartitionConfig" || reason == "PartitionTimeLimit" ||
         reason == "BadConstraints" || reason == "MaxMemPerLimit" || reason.starts_with("QOSMin") ||
         (reason.contains("Max") && (reason.contains("PerJob") || reason.contains("PerNode")));
}

SlurmQueue parse_slurm_queue(std::string_view text) {
  SlurmQueue queue;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const auto field = [&] { return std::string(trimmed(take_until(line, '|'))); };
    QueuedJob job{.id = field()};
    std::string name = field();
    job.state = field();
    job.node = field();
    job.wait_status = parse_wait_status(field());
    const std::string partitions = field();
    job.has_alternatives = (partitions + field()).contains(',');
    job.reason = field();
    if (job.reason == "None") job.reason.clear();
    if (is_job_number(job.id)) queue.emplace(std::move(name), std::move(job));
  }
  return queue;
}

std::optional<SlurmClient> SlurmClient::find(const std::vector<std::string>& environment) {
  const Caller step{.environment = environment};
  auto folder = folder_holding("sbatch", step.variable("PATH").value_or(""));
  if (!folder) folder = folder_holding("sbatch", environment_text("PATH"));
  if (!folder) return std::nullopt;
  SlurmClient client{std::move(*folder)};
  for (const char* name : kSlurmSettings) {
    const std::string value(step.variable(name).value_or(environment_text(name)));
    if (!value.empty()) client.settings.push_back((std::string(name) + '=').append(value));
  }
  return client;
}

void SlurmClient::submit(const std::vector<std::string>& options,
                         const std::vector<std::string>& variables, int record) const {
  std::vector<std::string> arguments{folder + "/sbatch", "--parsable"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  std::vector<std::string> environment = settings;
  environment.insert(environment.end(), variables.begin(), variables.end());
  run_slurm_command(arguments, std::move(environment), record);
}

SlurmReply SlurmClient::queue() const {
  const std::string format =
      "--Format=JobID:0|,Name:0|,State:0|,NodeList:0|,exit_code:0|,Partition:0|,QOS:0|,Reason:0";
  return ask_slurm({folder + "/squeue", "--me", "--all", "--noheader", "--states=all", format},
                   settings);
}

SlurmReply SlurmClient::cancel(const std::vector<std::string>& job_ids, int signal) const {
  std::vector<std::string> arguments{folder + "/scancel"};
  if (signal != 0)
    arguments.insert(arguments.end(), {"--batch", "--signal=" + std::to_string(signal)});
  arguments.insert(arguments.end(), job_ids.begin(), job_ids.end());
  return ask_slurm(arguments, settings);
}

std::string slurm_job_name(const AttemptId& id) { return "flow-" + id.text(); }

std::vector<std::string> sbatch_options(const AttemptSpec& spec) {
  std::map<std::string, std::string> values{{"job-name", slurm_job_name(spec.id)}};
  const Caller step{.environment = spec.environment};
  for (const auto& [variable, option] : kSbatchDefaults) {
    if (const auto value = step.variable(variable)) values[option] = *value;
  }
  if (spec.timeout > Duration::zero()) {
    // Later than the supervisor's own deadline, which names the cause better. It lets Slurm fit a
    // short job into a gap.
    const auto limit = std::chrono::ceil<std::chrono::minutes>(spec.timeout + spec.kill_grace);
    values["time"] = std::to_string(limit.count() + 1);
  }
  const Resources& resources = spec.resources;
  if (resources.cpus) values["cpus-per-task"] = std::to_string(*resources.cpus);
  if (resources.memory) values["mem"] = *resources.memory;
  if (resources.gpus && *resources.gpus != "0") values["gres"] = "gpu:" + *resources.gpus;
  if (resources.partition) values["partition"] = *resources.partition;
  if (resources.account) values["account"] = *resources.account;

  // Retries are the engine's. The job's script checks for the shared folders itself.
  std::vector<std::string> options{"--no-requeue", "--nodes=1",          "--ntasks=1",
                                   "--chdir=/",    "--output=/dev/null", "--export=ALL"};
  for (const auto& [option, value] : values) {
    options.push_back(("--" + option).append("=").append(value));
  }
  return options;
}

}  // namespace flow
