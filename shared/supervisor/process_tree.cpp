#include "shared/supervisor/process_tree.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <sys/resource.h>
#include <algorithm>
#include <csignal>

#include "shared/os/processes.hpp"
#include "shared/os/retry.hpp"

namespace flow {
namespace {

std::vector<Process> own_descendants() {
  return retry_until_known([] { return descendants_of(::getpid()); });
}

}  // namespace

void ProcessTree::plant(pid_t command) {
  command_ = command;
  has_children_ = true;
  known_to_live_ = true;
}

bool ProcessTree::reap() {
  for (bool any = false;; any = true) {
    int status = 0;
    rusage usage{};
    const pid_t pid = ::wait4(-1, &status, WNOHANG | __WALL, &usage);
    if (pid <= 0) {
      has_children_ = pid == 0;
      return any;
    }
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      cpu_ += std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
    peak_memory_bytes_ = std::max<std::int64_t>(peak_memory_bytes_, usage.ru_maxrss * 1024);
    if (pid == command_ && !status_) status_ = status;
    known_to_live_ = !status_;
  }
}

// A process whose parent dies during a search can be missed. So a search that finds nothing counts
// only if no child has ended meanwhile.
bool ProcessTree::lives() {
  while (has_children_) {
    known_to_live_ = known_to_live_ || !own_descendants().empty();
    if (known_to_live_) return true;
    if (!reap()) break;
  }
  return false;
}

bool ProcessTree::shares_our_group() const {
  return is_planted() && (status_ || ::getpgid(command_) == ::getpgrp());
}

void ProcessTree::signal_command(int signal) const {
  if (is_planted() && !status_) ::kill(command_, signal);
}

void ProcessTree::signal_job(int signal) const {
  if (!is_planted() || status_) return;
  const pid_t group = ::getpgid(command_);
  if (group == command_ && ::killpg(group, signal) == 0) return;
  for (const Process& process : own_descendants()) {
    if (process.group == group) surely_signal(process, signal);
  }
}

void ProcessTree::signal_all(int signal) const {
  bool group_lives = false;
  for (const Process& process : own_descendants()) {
    group_lives = group_lives || process.group == command_;
    if (process.group != command_) surely_signal(process, signal);
  }
  // In one call, which no fork can slip past.
  if (group_lives) ::killpg(command_, signal);
}

void ProcessTree::terminate() const {
  signal_all(SIGTERM);
  signal_all(SIGCONT);
}

bool ProcessTree::kill() {
  if (!has_children_) return false;
  if (!status_) ::killpg(command_, SIGKILL);  // Its number is ours until the command is reaped.
  bool reached = false;
  for (const Process& process : own_descendants()) {
    reached = surely_signal(process, SIGKILL) || reached;
  }
  const bool changed = reap();
  return has_children_ && (reached || changed || !status_);
}

}  // namespace flow
