// The part of LocalExecutor that deals with attempts to which it has no channel: those of an
// earlier daemon, and those whose supervisors have gone.

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "daemon/base/log.hpp"
#include "daemon/executors/local/local_executor.hpp"
#include "shared/base/json.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/sweep.hpp"

namespace flow {
namespace {

constexpr Duration kSignalRetryDelay{20};
constexpr Duration kInvestigationRetryDelay{250};

}  // namespace

void LocalExecutor::recover(const std::vector<Orphan>& orphans,
                            const std::vector<SandboxId>& open) {
  std::map<std::string, SandboxId> in_use;
  for (const SandboxId& id : open) in_use[id.text()] = id;
  for (const Orphan& orphan : orphans) in_use[orphan.sandbox.text()] = orphan.sandbox;

  std::vector<Leftover> strays;
  for (Leftover& leftover : std::exchange(inherited_, {})) {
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
  spool_.clear_except(orphans, open, removals_);
  for (const Orphan& orphan : orphans) adopt(orphan);
}

void LocalExecutor::adopt(const Orphan& orphan) {
  Attempt& attempt =
      attempts_[orphan.id] = {.id = orphan.id, .sandbox = orphan.sandbox, .adopted = true};
  sandboxes_[orphan.sandbox].running.insert(orphan.id);
  const std::string path = spool_.attempt(orphan.id.text());
  if (orphan.same_boot) watch(attempt, path);
  // A waiting thread learns of the end for certain. The watch only adds news of output.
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
  }
}

void LocalExecutor::signal_orders(const AttemptId& id) {
  const auto attempt = attempts_.find(id);
  if (attempt == attempts_.end()) return;
  if (signal_supervisor(spool_, id.text(), attempt->second.orders)) return;
  jobs_.post([this, id] { signal_orders(id); }, kSignalRetryDelay);
}

void LocalExecutor::investigate(const AttemptId& id, Absence absence) {
  jobs_.start([this, spool = spool_, id, absence]() -> BackgroundJobs::Sequel {
    try {
      return [this, id, outcome = await_outcome(spool, id.text(), absence)]() mutable {
        accept_outcome(id, std::move(outcome));
      };
    } catch (const std::system_error& error) {
      return [this, id, absence, error] { investigate_again(id, absence, error); };
    }
  });
}

/// The attempt counts as running while its file cannot be read. An order still ends it: what the
/// file says no longer matters once all that carries the attempt's id is dead.
void LocalExecutor::investigate_again(const AttemptId& id, Absence absence,
                                      const std::system_error& error) {
  Attempt& attempt = attempts_.at(id);
  if (!std::exchange(attempt.unreadable, true)) {
    log_event("attempt_unreadable", {{"attempt", id.text()}, {"error", error.what()}});
  }
  if (attempt.orders.empty() || is_shortage(error.code())) {
    // Its supervisor's pid may be another's by then.
    const Absence later = absence == Absence::kJustDied ? Absence::kAdopted : absence;
    jobs_.post([this, id, later] { investigate(id, later); }, kInvestigationRetryDelay);
    return;
  }
  jobs_.start([this, id]() -> BackgroundJobs::Sequel {
    sweep_attempt(id.text(), {});
    return [this, id] { accept_outcome(id, {}); };
  });
}

void LocalExecutor::accept_outcome(const AttemptId& id, AttemptOutcome outcome) {
  Attempt& attempt = attempts_.at(id);
  if (!outcome.result && !attempt.orders.empty()) {
    outcome.result = {.ending = ending_for(attempt.orders.front()), .inline_log = ""};
  }
  if (!outcome.result && attempt.spec) return queue_again(attempt);
  conclude(id, std::move(outcome));
}

}  // namespace flow
