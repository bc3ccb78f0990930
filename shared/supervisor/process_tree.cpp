#include "shared/supervisor/process_tree.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "shared/os/processes.hpp"

// A process whose parent dies during a search can be missed. So a search that finds nothing counts
// only if no child has ended meanwhile.
namespace flow {

void ProcessTree::plant(pid_t command) {
  command_ = command;
  has_children_ = true;
  known_to_live_ = true;
}

bool ProcessTree::reap() {
  for (bool any = false;; any = true) {
    int status = 0;
    const pid_t pid = ::waitpid(-1, &status, WNOHANG | __WALL);
    if (pid <= 0) {
      has_children_ = pid == 0;
      return any;
    }
    if (pid == command_ && !status_) status_ = status;
    known_to_live_ = !status_;
  }
}

bool ProcessTree::lives() {
  while (has_children_) {
    known_to_live_ = known_to_live_ || !descendants_of(::getpid()).empty();
    if (known_to_live_) return true;
    if (!reap()) break;
  }
  return false;
}

void ProcessTree::terminate() const {
  bool group_lives = false;
  for (const Process& process : descendants_of(::getpid())) {
    if (process.group == command_) {
      group_lives = true;
    } else if (signal_process(process, SIGTERM)) {
      signal_process(process, SIGCONT);
    }
  }
  // In one call, which no fork can slip past.
  if (group_lives && ::killpg(command_, SIGTERM) == 0) ::killpg(command_, SIGCONT);
}

bool ProcessTree::kill() {
  if (!has_children_) return false;
  if (!status_) ::killpg(command_, SIGKILL);  // Its number is ours until the command is reaped.
  bool reached = false;
  for (const Process& process : descendants_of(::getpid())) {
    reached = signal_process(process, SIGKILL) || reached;
  }
  const bool changed = reap();
  return has_children_ && (reached || changed || !status_);
}

}  // namespace flow
