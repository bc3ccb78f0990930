#include "daemon/executors/recovery.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/process_tree.hpp"

namespace flow {

Fd await_unlocked(const std::string& path) {
  Fd file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  // Guessing could repeat an attempt, so a shortage of descriptors or memory is waited out.
  while (!file && errno != ENOENT) {
    const bool read_only = errno == EROFS || errno == EACCES;
    std::this_thread::sleep_for(std::chrono::seconds(1));
    file.reset(::open(path.c_str(), (read_only ? O_RDONLY : O_RDWR) | O_CLOEXEC));
  }
  TEMP_FAILURE_RETRY(::flock(file.get(), LOCK_SH));
  return file;
}

AttemptOutcome await_outcome(const Spool& spool, const std::string& attempt, Absence absence) {
  const Fd file = await_unlocked(spool.attempt(attempt));
  AttemptContents record = read_attempt(file.get());
  if (record.result) return {std::move(record.result), std::move(record.supervisor)};
  // Nothing is flushed to disk, so after a restart a missing record proves nothing.
  if (!record.begun && absence != Absence::kOtherBoot) return {};

  AttemptResult lost{.ending = Ending::kLost, .detail = "The machine restarted while it ran"};
  if (absence != Absence::kOtherBoot) {
    lost.detail = "Its supervisor was killed";
    SupervisorRecord supervisor = record.supervisor.value_or(SupervisorRecord());
    if (absence == Absence::kJustDied) supervisor.alive_at = ticks_since_boot();
    sweep_attempt(attempt, supervisor);
  }
  seal_attempt(file.get(), lost);
  spool.remove_side_files(attempt);
  return {.result = std::move(lost)};
}

std::vector<std::string> end_leftovers(const Spool& spool, const std::vector<Leftover>& leftovers) {
  std::vector<std::string> killed;
  for (const Leftover& leftover : leftovers) {
    const std::optional<ProcessHandle> process = leftover.supervisor.process();
    if (!process) continue;
    for (const Process& each : descendants_of(leftover.supervisor.pid)) {
      killed.push_back(each.describe());
    }
    std::ignore = process->send(signal_for(Order::kRelease)) && process->send(SIGCONT);
  }
  for (const Leftover& leftover : leftovers) {
    if (const auto process = leftover.supervisor.process()) process->await_exit(kNever);
    // A supervisor that finishes its work takes its note away.
    const std::string note = spool.note(leftover);
    if (::access(note.c_str(), F_OK) != 0) continue;
    for (std::string& each : sweep_attempt(leftover.attempt, leftover.supervisor)) {
      killed.push_back(std::move(each));
    }
    ::unlink(note.c_str());
  }
  return killed;
}

}  // namespace flow
