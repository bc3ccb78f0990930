#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/plain_command.hpp"
#include "shared/supervisor/process_tree.hpp"

namespace flow {
namespace {

constexpr rlim_t kUsualOpenFiles = 1024;
constexpr std::size_t kKernelSignalSetBytes = 8;

/// All that the child needs, made beforehand: it shares our memory and must not allocate.
struct SpawnPlan {
  std::vector<std::string> candidates;  ///< Where the program may be.
  std::vector<char*> arguments;         ///< After a spare place, for running it through sh.
  std::vector<char*> environment;
  rlimit open_files{};
  /// What is tried first. The last place in its environment is left for the candidate.
  std::optional<PlainCommand> plain;
  std::vector<char*> plain_arguments;
};

/// Sent through a pipe, as under emulators and sanitizers vfork shares no memory.
struct SpawnFailure {
  enum class Stage : std::uint8_t { kDirectory, kSearch, kExecution };
  Stage stage = Stage::kSearch;
  int error = ENOENT;
};

std::vector<std::string> program_candidates(const AttemptSpec& spec) {
  const std::string& program = spec.arguments.front();
  if (program.empty() || program.contains('/')) return {program};
  std::string_view search = "/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view variable : spec.environment) {
    if (variable.starts_with("PATH=")) search = variable.substr(5);
  }
  std::vector<std::string> candidates;
  for (std::size_t start = 0; start <= search.size();) {
    const std::string_view folder = search.substr(start, search.find(':', start) - start);
    candidates.push_back(std::string(folder.empty() ? "." : folder) + '/' + program);
    start += folder.size() + 1;
  }
  return candidates;
}

void append_c_strings(const std::vector<std::string>& texts, std::vector<char*>& pointers) {
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
}

SpawnPlan plan_spawn(const AttemptSpec& spec) {
  SpawnPlan plan{.candidates = program_candidates(spec), .arguments = {const_cast<char*>("sh")}};
  append_c_strings(spec.arguments, plan.arguments);
  append_c_strings(spec.environment, plan.environment);
  plan.plain = find_plain_command(spec);
  if (plan.plain) {
    append_c_strings(plan.plain->arguments, plan.plain_arguments);
    plan.plain->environment.insert(plan.plain->environment.end(), 2, nullptr);
  }
  ::getrlimit(RLIMIT_NOFILE, &plan.open_files);
  const rlim_t wanted =
      spec.open_files > 0 ? static_cast<rlim_t>(spec.open_files) : kUsualOpenFiles;
  plan.open_files.rlim_cur = std::min(wanted, plan.open_files.rlim_max);
  return plan;
}

/// Returns unless the first candidate that exists can be executed.
void execute_plain_command(PlainCommand& command, const std::vector<char*>& arguments) {
  for (const std::string& entry : command.candidates) {
    const char* const path = &entry[entry.find('=') + 1];
    if (::access(path, F_OK) != 0) continue;
    command.environment.end()[-2] = entry.c_str();
    ::execve(path, arguments.data(), const_cast<char**>(command.environment.data()));
    return;
  }
}

/// Searches as execvp does, which cannot be given another PATH. Returns only on failure.
SpawnFailure execute_plan(SpawnPlan& plan) {
  if (plan.plain) execute_plain_command(*plan.plain, plan.plain_arguments);
  SpawnFailure failure;
  for (std::string& candidate : plan.candidates) {
    if (::access(candidate.c_str(), F_OK) != 0) continue;
    ::execve(candidate.c_str(), &plan.arguments[1], plan.environment.data());
    if (errno == ENOEXEC) {
      plan.arguments[1] = candidate.data();
      ::execve("/bin/sh", plan.arguments.data(), plan.environment.data());
    }
    failure = {SpawnFailure::Stage::kExecution, errno};
    if (errno != EACCES && errno != ENOENT) break;
  }
  return failure;
}

void take_place(const Placement& placement) {
  using Group = Placement::Group;
  if (placement.input) ::dup2(placement.input.get(), STDIN_FILENO);
  if (placement.output) ::dup2(placement.output.get(), STDOUT_FILENO);
  if (placement.errors) ::dup2(placement.errors.get(), STDERR_FILENO);
  if (placement.errors_follow_output) ::dup2(STDOUT_FILENO, STDERR_FILENO);
  if (placement.dies_with_supervisor) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (placement.group == Group::kOwn) ::setpgid(0, 0);
  if (placement.group == Group::kOwnSession || placement.group == Group::kOwnTerminal) ::setsid();
  if (placement.group == Group::kOwnTerminal) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

void take_signal_state(const SignalState& signals) {
  // The supervisor has all the others as they should be.
  for (const int signal : {SIGINT, SIGCHLD}) {
    if (signals.ignores(signal)) std::ignore = std::signal(signal, SIG_IGN);
  }
  ::sigprocmask(SIG_SETMASK, &signals.blocked, nullptr);
}

[[noreturn]] void become_command(const AttemptSpec& spec, const Placement& placement,
                                 SpawnPlan& plan, int complaints) {
  take_place(placement);
  ::umask(spec.umask);
  ::setrlimit(RLIMIT_NOFILE, &plan.open_files);
  take_signal_state(placement.signals);
  const SpawnFailure failure = placement.keeps_directory || ::chdir(spec.directory.c_str()) == 0
                                   ? execute_plan(plan)
                                   : SpawnFailure{SpawnFailure::Stage::kDirectory, errno};
  std::ignore = ::write(complaints, &failure, sizeof failure);
  ::_exit(EXIT_FAILURE);
}

AttemptResult explain_spawn_failure(const AttemptSpec& spec, SpawnFailure failed) {
  const int error = failed.error;
  const std::string cause = std::generic_category().message(error);
  const std::string program = "'" + spec.arguments.front() + "'";
  const auto failure = [](Ending ending, std::string detail) {
    return AttemptResult{.ending = ending, .detail = std::move(detail)};
  };
  if (failed.stage == SpawnFailure::Stage::kDirectory) {
    return failure(Ending::kUnrunnable,
                   "Cannot enter the directory '" + spec.directory + "': " + cause);
  }
  if (failed.stage == SpawnFailure::Stage::kSearch) {
    const bool is_path = program.contains('/');
    std::string text =
        "Command not found: " + program +
        (is_path ? " does not exist (from " + spec.directory + ")" : " is not on PATH");
    if (program.contains(' ')) {
      text +=
          ". It is not split by a shell: give each argument separately, or put `bash -c` before it";
    }
    return failure(Ending::kNotFound, std::move(text));
  }
  const std::string cannot = "Cannot run " + program + ": ";
  if (error == E2BIG) {
    return failure(Ending::kUnrunnable,
                   cannot +
                       "its arguments and environment are too large (Linux allows 128 KiB for "
                       "each). Pass large values by $FLOW_INPUT or `stdin`");
  }
  if (error == ENOENT) {
    return failure(
        Ending::kNotExecutable,
        cannot + "its interpreter does not exist. Check its #! line, also for a CRLF line end");
  }
  const bool passing = error == ENOMEM || error == EAGAIN || error == ETXTBSY || error == ENFILE;
  return failure(passing ? Ending::kLaunchFailed : Ending::kNotExecutable, cannot + cause);
}

bool holds_nul(const std::vector<std::string>& texts) {
  return std::ranges::any_of(texts, [](const std::string& text) { return text.contains('\0'); });
}

}  // namespace

void shed_inheritance(int keep) {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  // The C library refuses to reset its own two signals, though its posix_spawn leaves them ignored.
  const std::array<std::uint64_t, 4> default_action{};
  for (int signal = 1; signal < NSIG; ++signal) {
    ::syscall(SYS_rt_sigaction, signal, &default_action, nullptr, kKernelSignalSetBytes);
  }
  for (const std::string& name :
       retry_while(is_shortage, [] { return list_folder("/proc/self/fd"); })) {
    const int fd = std::stoi(name);
    if (fd > STDERR_FILENO && fd != keep) ::close(fd);
  }
  ::umask(S_IRWXG | S_IRWXO);
  std::ignore = ::chdir("/");
}

std::variant<pid_t, AttemptResult> spawn_command(const AttemptSpec& spec,
                                                 const Placement& placement) {
  if (spec.arguments.empty()) {
    return AttemptResult{.ending = Ending::kUnrunnable, .detail = "The command is empty"};
  }
  if (holds_nul(spec.arguments) || holds_nul(spec.environment)) {
    return AttemptResult{.ending = Ending::kUnrunnable,
                         .detail =
                             "An argument or variable holds a NUL byte, which Linux cannot pass "
                             "on. Pass that value by $FLOW_INPUT or `stdin`"};
  }
  SpawnPlan plan = plan_spawn(spec);
  PipeEnds complaints = make_pipe_ends();
  // posix_spawn would cost two calls for each signal, and cannot say which stage failed.
  // NOLINTBEGIN(bugprone-unsafe-functions)
  const pid_t pid = ::vfork();
  if (pid == 0) become_command(spec, placement, plan, complaints.write_end.get());
  // NOLINTEND(bugprone-unsafe-functions)
  if (pid < 0) throw_errno("fork");
  complaints.write_end.reset();
  SpawnFailure failure;
  if (::read(complaints.read_end.get(), &failure, sizeof failure) <= 0) return pid;
  ::waitpid(pid, nullptr, 0);
  return explain_spawn_failure(spec, failure);
}

}  // namespace flow
