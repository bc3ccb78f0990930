#include "daemon/executors/local/local_executor.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

/// A supervisor or the launcher may be found dead only when it is given work.
constexpr int kMostLaunches = 3;

/// More than one, so that a burst still spreads while the engine waits for a slow disk.
constexpr std::size_t kMostBeingForked = 4;

/// Idle supervisors are kept for the next burst. Each ends by itself if that does not come soon.
constexpr std::size_t kMostIdle = 32;

}  // namespace

LocalExecutor::LocalExecutor(Launcher launcher, Spool spool)
    : spool_(std::move(spool)), pool_(std::move(launcher), poller_) {
  spool_.create();
  poller_.add(jobs_.fd());
}

void LocalExecutor::start(AttemptSpec spec) {
  Attempt& attempt = attempts_[spec.id] = {
      .id = spec.id, .sandbox = spec.sandbox, .assignment = encode_assignment(spool_.root(), spec)};
  Sandbox& sandbox = sandboxes_[spec.sandbox];
  sandbox.running.insert(spec.id);
  try {
    if (!sandbox.prepared) spool_.open_sandbox(spec);
    sandbox.prepared = true;
  } catch (const std::system_error& error) {
    return fail_launch(attempt, error.what());
  }
  attempt.waiting = true;
  waiting_.push_back(attempt.id);
  launch_waiting();
}

/// Forking a supervisor costs more than a short command. So of many attempts that start together,
/// each takes whichever comes first: the next new supervisor, or one that has finished.
void LocalExecutor::launch_waiting() {
  while (!waiting_.empty() && (pool_.has_idle() || being_forked_.size() < kMostBeingForked)) {
    const auto attempt = attempts_.find(waiting_.front());
    waiting_.pop_front();
    if (attempt == attempts_.end() || !std::exchange(attempt->second.waiting, false)) continue;
    try {
      launch(attempt->second);
    } catch (const std::system_error& error) {
      fail_launch(attempt->second, error.what());
    }
  }
}

void LocalExecutor::launch(Attempt& attempt) {
  const std::string path = spool_.attempt(attempt.id.text());
  const Fd file = open_file(path, O_WRONLY | O_CREAT);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) throw_errno(path);
  const bool fresh = attempt.launches++ > 0 || !pool_.has_idle();
  attempt.channel = fresh ? pool_.take_fresh() : pool_.take_idle();
  if (fresh) being_forked_.insert(attempt.channel.get());
  by_channel_[attempt.channel.get()] = &attempt;
  const bool sent =
      send_message(attempt.channel.get(), MessageKind::kAssignment, attempt.assignment, file.get());
  // A supervisor that has died shows as a closed channel, and is replaced then.
  if (!sent && errno != EPIPE && errno != ECONNRESET) throw_errno("Cannot reach a supervisor");
}

void LocalExecutor::fail_launch(Attempt& attempt, const std::string& cause) {
  if (attempt.channel) detach_channel(attempt, false);
  const AttemptResult result{.ending = Ending::kLaunchFailed,
                             .detail = "Cannot start the attempt: " + cause,
                             .inline_log = ""};
  jobs_.post([this, id = attempt.id, result] { conclude(id, {.result = result}); });
}

void LocalExecutor::cancel(const AttemptId& id, bool force) {
  const auto attempt = attempts_.find(id);
  if (attempt != attempts_.end()) give(attempt->second, force ? Order::kKill : Order::kCancel);
}

void LocalExecutor::give(Attempt& attempt, Order order) {
  if (std::ranges::find(attempt.orders, order) != attempt.orders.end()) return;
  attempt.orders.push_back(order);
  if (std::exchange(attempt.waiting, false)) {
    jobs_.post([this, id = attempt.id] { accept_outcome(id, {}); });
  }
  if (attempt.channel) send_order(attempt.channel.get(), order);
  if (attempt.assignment.empty()) signal_orders(attempt);
}

void LocalExecutor::forget(const AttemptId& id) {
  if (small_logs_.erase(id) != 0) {
    ::unlink(spool_.attempt(id.text()).c_str());
  } else {
    spool_.retire(id.text());
  }
}

void LocalExecutor::release(const SandboxId& id) {
  Sandbox& sandbox = sandboxes_[id];
  if (std::exchange(sandbox.releasing, true)) return;
  for (const AttemptId& attempt : sandbox.running) give(attempts_.at(attempt), Order::kRelease);
  if (sandbox.running.empty()) finish_release(id);
}

void LocalExecutor::finish_release(const SandboxId& id) {
  const auto announce = [this, id](std::vector<std::string> killed) -> BackgroundJobs::Sequel {
    return [this, id, killed = std::move(killed)] {
      discard(id);
      events_.emplace_back(SandboxReleased{id, killed});
    };
  };
  std::vector<Leftover> leftovers = std::exchange(sandboxes_[id].leftovers, {});
  if (leftovers.empty()) {
    jobs_.post(announce({}));
    return;
  }
  jobs_.start([announce, spool = spool_, leftovers = std::move(leftovers)] {
    return announce(end_leftovers(spool, leftovers));
  });
}

void LocalExecutor::discard(const SandboxId& id) {
  spool_.remove_sandbox(id.text(), jobs_);
  sandboxes_.erase(id);
}

std::vector<ExecutorEvent> LocalExecutor::take_events() {
  for (const int fd : poller_.ready()) {
    if (const auto attempt = by_channel_.find(fd); attempt != by_channel_.end()) {
      read_channel(*attempt->second);
    } else if (fd == jobs_.fd()) {
      jobs_.run_sequels();
    } else if (fd == watcher_.get()) {
      read_watches();
    } else {
      pool_.attend(fd);
    }
  }
  launch_waiting();
  pool_.trim(kMostIdle);
  return std::exchange(events_, {});
}

void LocalExecutor::read_channel(Attempt& attempt) {
  const Message message = receive_message(attempt.channel.get(), MSG_DONTWAIT);
  if (message.kind == MessageKind::kNothing) return;
  being_forked_.erase(attempt.channel.get());
  if (message.kind == MessageKind::kAlive) return;
  if (message.kind == MessageKind::kOutput) {
    events_.emplace_back(OutputAvailable{attempt.id});
    return;
  }
  std::optional<Report> report = Report::decode(message.body);
  detach_channel(attempt, report && report->reusable);
  if (report) {
    conclude(attempt.id, {std::move(report->result), SupervisorRecord::parse(report->supervisor)});
  } else {
    investigate(attempt.id, Absence::kJustDied);
  }
}

void LocalExecutor::detach_channel(Attempt& attempt, bool reusable) {
  by_channel_.erase(attempt.channel.get());
  being_forked_.erase(attempt.channel.get());
  if (reusable) {
    pool_.put_back(std::move(attempt.channel));
  } else {
    pool_.drop(std::move(attempt.channel));
  }
}

void LocalExecutor::investigate(const AttemptId& id, Absence absence) {
  jobs_.start([this, spool = spool_, id, absence]() -> BackgroundJobs::Sequel {
    return [this, id, outcome = await_outcome(spool, id.text(), absence)] {
      accept_outcome(id, outcome);
    };
  });
}

void LocalExecutor::accept_outcome(const AttemptId& id, AttemptOutcome outcome) {
  Attempt& attempt = attempts_.at(id);
  if (!outcome.result && !attempt.orders.empty()) {
    outcome.result = {.ending = ending_for(attempt.orders.front()), .inline_log = ""};
  }
  if (outcome.result || attempt.assignment.empty()) {
    conclude(id, std::move(outcome));
  } else if (attempt.launches == kMostLaunches) {
    fail_launch(attempt,
                "no supervisor could be started. The machine may be out of memory or processes");
  } else {
    try {
      launch(attempt);
    } catch (const std::system_error& error) {
      fail_launch(attempt, error.what());
    }
  }
}

void LocalExecutor::conclude(const AttemptId& id, AttemptOutcome outcome) {
  const auto entry = attempts_.extract(id);
  const Attempt& attempt = entry.mapped();
  Sandbox& sandbox = sandboxes_[attempt.sandbox];
  sandbox.running.erase(attempt.id);
  unwatch(attempt);
  if (!outcome.result) {
    events_.emplace_back(AttemptUnstarted{attempt.id});
  } else {
    if (outcome.result->left_processes && outcome.supervisor) {
      // Recovery may have found its note already.
      std::erase_if(sandbox.leftovers,
                    [&](const Leftover& each) { return each.attempt == id.text(); });
      sandbox.leftovers.push_back(
          {attempt.sandbox.text(), id.text(), std::move(*outcome.supervisor)});
    }
    if (outcome.result->inline_log) small_logs_.insert(attempt.id);
    events_.emplace_back(AttemptEnded{attempt.id, std::move(*outcome.result)});
  }
  if (sandbox.releasing && sandbox.running.empty()) finish_release(attempt.sandbox);
}

}  // namespace flow
