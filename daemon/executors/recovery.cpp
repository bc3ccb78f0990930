#include "daemon/executors/recovery.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <iterator>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/sweep.hpp"

namespace flow {
namespace {

/// Describes the processes that are to end.
std::vector<std::string> order_release(const SupervisorRecord& supervisor) {
  std::vector<std::string> described;
  const std::optional<ProcessHandle> process = supervisor.process();
  if (!process) return described;
  for (const Process& each : descendants_of(process->pid())) described.push_back(each.describe());
  std::ignore = process->send(signal_for(Order::kRelease)) && process->send(SIGCONT);
  return described;
}

}  // namespace

Fd await_unlocked(const std::string& path) {
  Fd file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file) file = open_if_present(path, errno == EROFS || errno == EACCES ? O_RDONLY : O_RDWR);
  if (file && TEMP_FAILURE_RETRY(::flock(file.get(), LOCK_SH)) != 0) throw_errno(path);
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

bool signal_supervisor(const Spool& spool, const std::string& attempt,
                       const std::vector<Order>& orders) try {
  const Fd file = open_if_present(spool.attempt(attempt), O_RDONLY | O_NONBLOCK);
  // A supervisor that has let the file go may have gone on to another attempt.
  if (!file || ::flock(file.get(), LOCK_SH | LOCK_NB) == 0) return true;
  const std::optional<SupervisorRecord> supervisor = read_supervisor(file.get());
  if (!supervisor) return false;  // It has yet to begin.
  if (const std::optional<ProcessHandle> process = supervisor->process()) {
    for (const Order order : orders) std::ignore = process->send(signal_for(order));
    std::ignore = process->send(SIGCONT);
  }
  return true;
} catch (const std::system_error&) {
  return false;
}

std::vector<std::string> end_leftovers(const Spool& spool, const std::vector<Leftover>& leftovers) {
  std::vector<std::string> killed;
  for (const Leftover& leftover : leftovers) {
    std::ranges::move(retry_until_known([&] { return order_release(leftover.supervisor); }),
                      std::back_inserter(killed));
  }
  for (const Leftover& leftover : leftovers) {
    const auto process = retry_until_known([&] { return leftover.supervisor.process(); });
    if (process) process->await_exit(kNever);
    // A supervisor that finishes its work takes its note away.
    const std::string note = spool.note(leftover);
    if (is_surely_absent(note)) continue;
    std::ranges::move(sweep_attempt(leftover.attempt, leftover.supervisor),
                      std::back_inserter(killed));
    ::unlink(note.c_str());
  }
  return killed;
}

}  // namespace flow
