#include "daemon/executors/recovery.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/sweep.hpp"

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

Fate await_fate(const Spool& spool, const std::string& attempt, Absence absence) {
  const Fd file = await_unlocked(spool.attempt(attempt));
  AttemptContents record = read_attempt(file.get());
  if (record.result) return {std::move(record.result), std::move(record.custody)};
  // Nothing is flushed to disk, so after a restart a missing record proves nothing.
  if (!record.begun && absence != Absence::kOtherBoot) return {};

  AttemptResult lost{.ending = Ending::kLost, .detail = "The machine restarted while it ran"};
  if (absence != Absence::kOtherBoot) {
    lost.detail = "Its supervisor was killed";
    Custody custody = record.custody.value_or(Custody());
    if (absence == Absence::kJustDied) custody.alive_at = ticks_since_boot();
    sweep_attempt(attempt, custody);
  }
  seal_attempt(file.get(), lost);
  spool.remove_side_files(attempt);
  return {.result = std::move(lost)};
}

std::vector<std::string> dismiss_keepers(const Spool& spool, const std::vector<Keeper>& keepers) {
  std::vector<std::string> killed;
  for (const Keeper& keeper : keepers) {
    const std::optional<ProcessHandle> supervisor = keeper.custody.supervisor();
    if (!supervisor) continue;
    for (const Process& process : descendants_of(keeper.custody.pid)) {
      killed.push_back(process.describe());
    }
    std::ignore = supervisor->send(signal_for(Order::kRelease)) && supervisor->send(SIGCONT);
  }
  for (const Keeper& keeper : keepers) {
    if (const auto supervisor = keeper.custody.supervisor()) supervisor->await_exit(kNever);
    // A keeper that finishes its work takes its note away.
    const std::string note = spool.note(keeper);
    if (::access(note.c_str(), F_OK) != 0) continue;
    for (std::string& each : sweep_attempt(keeper.attempt, keeper.custody)) {
      killed.push_back(std::move(each));
    }
    ::unlink(note.c_str());
  }
  return killed;
}

}  // namespace flow
