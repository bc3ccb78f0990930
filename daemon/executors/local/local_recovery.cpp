// The part of LocalExecutor that takes over from an earlier daemon.

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "daemon/executors/local/local_executor.hpp"
#include "shared/supervisor/attempt_file.hpp"

namespace flow {

void LocalExecutor::recover(const std::vector<Orphan>& orphans,
                            const std::vector<SandboxId>& open) {
  std::map<std::string, SandboxId> in_use;
  for (const SandboxId& id : open) in_use[id.text()] = id;
  for (const Orphan& orphan : orphans) in_use[orphan.sandbox.text()] = orphan.sandbox;

  std::vector<Leftover> strays;
  for (Leftover& leftover : spool_.leftovers()) {
    const auto sandbox = in_use.find(leftover.sandbox);
    (sandbox == in_use.end() ? strays : sandboxes_[sandbox->second].leftovers)
        .push_back(std::move(leftover));
  }
  if (!strays.empty()) {
    jobs_.start([spool = spool_, strays] {
      end_leftovers(spool, strays);
      return BackgroundJobs::Sequel();
    });
  }
  spool_.clear_except(orphans, open, jobs_);
  for (const Orphan& orphan : orphans) adopt(orphan);
}

void LocalExecutor::adopt(const Orphan& orphan) {
  Attempt& attempt = attempts_[orphan.id] = {.id = orphan.id, .sandbox = orphan.sandbox};
  sandboxes_[orphan.sandbox].running.insert(orphan.id);
  const std::string path = spool_.attempt(orphan.id.text());
  if (orphan.same_boot) watch(attempt, path);
  // A waiting thread learns of the end for certain. The watch only adds news of output, and of the
  // supervisor's arrival.
  investigate(orphan.id, orphan.same_boot ? Absence::kAdopted : Absence::kOtherBoot);
}

void LocalExecutor::watch(Attempt& attempt, const std::string& path) {
  if (!watcher_) {
    watcher_.reset(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (watcher_) poller_.add(watcher_.get());
  }
  attempt.watch = ::inotify_add_watch(watcher_.get(), path.c_str(), IN_MODIFY);
  if (attempt.watch >= 0) by_watch_[attempt.watch] = &attempt;
}

void LocalExecutor::unwatch(const Attempt& attempt) {
  if (by_watch_.erase(attempt.watch) != 0) ::inotify_rm_watch(watcher_.get(), attempt.watch);
}

void LocalExecutor::read_watches() {
  // Events on plain files carry no name, so all have one size.
  constexpr std::size_t kEventBytes = sizeof(inotify_event);
  std::array<char, 256 * kEventBytes> buffer{};
  const ssize_t size = ::read(watcher_.get(), buffer.data(), buffer.size());
  std::set<int> grown;
  for (ssize_t at = 0; at < size; at += kEventBytes) {
    int watch = 0;
    std::memcpy(&watch, buffer.data() + at + offsetof(inotify_event, wd), sizeof watch);
    grown.insert(watch);
  }
  if (grown.contains(-1)) {  // The queue overflowed.
    for (const auto& [watch, attempt] : by_watch_) grown.insert(watch);
  }
  for (const int watch : grown) {
    const auto attempt = by_watch_.find(watch);
    if (attempt == by_watch_.end()) continue;
    events_.emplace_back(OutputAvailable{attempt->second->id});
    signal_orders(*attempt->second);
  }
}

void LocalExecutor::signal_orders(Attempt& attempt) {
  if (attempt.orders_signalled == attempt.orders.size()) return;
  const Fd file(::open(spool_.attempt(attempt.id.text()).c_str(), O_RDONLY | O_CLOEXEC));
  const auto [begun, supervisor, result] = read_attempt(file.get());
  if (result) return;       // Its supervisor may have gone on to another attempt.
  if (!supervisor) return;  // Its supervisor has yet to begin: that write brings us back here.
  const std::optional<ProcessHandle> process = supervisor->process();
  for (; attempt.orders_signalled < attempt.orders.size(); ++attempt.orders_signalled) {
    if (process) std::ignore = process->send(signal_for(attempt.orders[attempt.orders_signalled]));
  }
}

}  // namespace flow
