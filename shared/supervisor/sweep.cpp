#include "shared/supervisor/sweep.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>

#include "shared/os/folders.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/attempt.hpp"

namespace flow {
namespace {

/// No machine runs through all its pids this fast.
constexpr Duration kPidReuseMargin = std::chrono::seconds(1);

class Sweep {
 public:
  Sweep(std::string_view attempt, const SupervisorRecord& supervisor)
      : marker_(std::string(kAttemptVariable) + std::string(attempt) + '\0'),
        supervisor_(supervisor) {}

  /// The attempt's processes as of now.
  std::vector<Process> find() {
    std::vector<Process> session;
    std::map<pid_t, Process> found;
    for (const std::string& name : list_folder("/proc")) {
      const auto process = find_process(static_cast<pid_t>(std::strtol(name.c_str(), nullptr, 10)));
      if (!process || process->dead) continue;
      if (is_known(*process) || is_command(*process) || has_variable(process->pid, marker_))
        found[process->pid] = *process;
      if (process->session == supervisor_.pid && process->pid != supervisor_.pid) {
        session.push_back(*process);
      }
    }
    if (is_our_session(session, found)) {
      for (const Process& member : session) found[member.pid] = member;
    }
    add_descendants(found);
    known_ = found;
    std::vector<Process> all;
    all.reserve(found.size());
    for (auto& [pid, process] : found) all.push_back(std::move(process));
    return all;
  }

 private:
  /// One that was found through its parent must not be lost when that parent dies.
  [[nodiscard]] bool is_known(const Process& process) const {
    const auto known = known_.find(process.pid);
    return known != known_.end() && known->second.started == process.started;
  }

  [[nodiscard]] bool is_command(const Process& process) const {
    return process.pid == supervisor_.command && process.started <= supervisor_.command_alive_at &&
           supervisor_.scope == pid_scope();
  }

  /// A session's number can be used again once it is empty, so one member must vouch for it.
  [[nodiscard]] bool is_our_session(const std::vector<Process>& members,
                                    const std::map<pid_t, Process>& found) const {
    const std::uint64_t margin = ticks_in(kPidReuseMargin);
    return supervisor_.scope == pid_scope() &&
           std::ranges::any_of(members, [&](const Process& member) {
             return found.contains(member.pid) || member.started <= supervisor_.alive_at + margin;
           });
  }

  static void add_descendants(std::map<pid_t, Process>& found) {
    std::map<pid_t, Process> below;
    for (const auto& [pid, process] : found) {
      if (found.contains(process.parent)) continue;
      for (Process& descendant : descendants_of(pid)) below[descendant.pid] = std::move(descendant);
    }
    found.merge(below);
  }

  std::string marker_;
  const SupervisorRecord& supervisor_;
  std::map<pid_t, Process> known_;
};

void await_swept(const std::vector<Process>& processes, SteadyTime deadline) {
  for (const Process& process : processes) {
    const auto handle =
        retry_until_known([&] { return ProcessHandle::open(process.pid, process.started); });
    if (handle) handle->await_exit(deadline);
  }
}

/// Drops those that the signal did not reach: they have gone, or are not ours to end.
void signal_swept(std::vector<Process>& processes, int signal) {
  std::erase_if(processes, [&](const Process& each) { return !surely_signal(each, signal); });
}

}  // namespace

std::vector<std::string> sweep_attempt(std::string_view attempt,
                                       const SupervisorRecord& supervisor) {
  Sweep sweep(attempt, supervisor);
  std::vector<Process> processes = retry_until_known([&] { return sweep.find(); });
  std::vector<std::string> described;
  if (processes.empty()) return described;
  described.reserve(processes.size());
  for (const Process& process : processes) described.push_back(process.describe());
  signal_swept(processes, SIGTERM);
  signal_swept(processes, SIGCONT);
  await_swept(processes, steady_now() + supervisor.kill_grace);
  do {
    processes = retry_until_known([&] { return sweep.find(); });
    signal_swept(processes, SIGKILL);
    await_swept(processes, kNever);
  } while (!processes.empty());
  return described;
}

}  // namespace flow
