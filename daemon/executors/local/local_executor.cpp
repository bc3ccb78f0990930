#include "daemon/executors/local/local_executor.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace flow {
namespace {

/// Idle supervisors are kept for the next burst. Each ends by itself if that does not come soon.
constexpr std::size_t kMostIdle = 32;

}  // namespace

LocalExecutor::LocalExecutor(Launcher launcher, Spool spool)
    : spool_(std::move(spool)), pool_(std::move(launcher), poller_) {
  spool_.create();
  // Here, where failing is allowed: a daemon that cannot know of them must not start.
  inherited_ = spool_.leftovers();
  for (const BackgroundJobs* jobs : {&jobs_, &file_jobs_, &removals_}) poller_.add(jobs->fd());
  poller_.add(hosts_.fd());
}

void LocalExecutor::cancel(const AttemptId& id, bool force) {
  const auto attempt = attempts_.find(id);
  if (attempt != attempts_.end()) give(attempt->second, force ? Order::kKill : Order::kCancel);
}

void LocalExecutor::give(Attempt& attempt, Order order) {
  if (std::ranges::contains(attempt.orders, order)) return;
  attempt.orders.push_back(order);
  if (std::exchange(attempt.waiting, false)) {
    jobs_.post([this, id = attempt.id] { accept_outcome(id, {}); });
  }
  if (attempt.channel) send_order(attempt.channel.get(), order);
  if (being_forked_.contains(attempt.channel.get())) pool_.resume_launcher();
  if (attempt.adopted) signal_orders(attempt.id);
}

void LocalExecutor::forget(const AttemptId& id) {
  if (small_files_.erase(id) != 0) {
    ::unlink(spool_.attempt(id.text()).c_str());
    return;
  }
  file_jobs_.start([spool = spool_, name = id.text()] {
    spool.retire(name);
    return BackgroundJobs::Sequel();
  });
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
      events_.emplace_back(SandboxReleased{id, killed, spool_.some_of_sandbox(id.text())});
      discard(id);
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
  sandboxes_.erase(id);
  spool_.remove_state_if_empty(id.run.text, removals_);
  spool_.remove_sandbox(id.text(), removals_);
}

std::vector<ExecutorEvent> LocalExecutor::take_events() {
  for (const int fd : poller_.ready()) {
    if (const auto attempt = by_channel_.find(fd); attempt != by_channel_.end()) {
      read_channel(*attempt->second);
    } else if (fd == jobs_.fd()) {
      jobs_.run_sequels();
    } else if (fd == file_jobs_.fd()) {
      file_jobs_.run_sequels();
    } else if (fd == removals_.fd()) {
      removals_.run_sequels();
    } else if (fd == hosts_.fd()) {
      hosts_.attend();
    } else if (fd == watcher_.get()) {
      read_watches();
    } else {
      pool_.attend(fd);
    }
  }
  launch_waiting();
  take_news_of_hosts();
  pool_.trim(kMostIdle);
  return std::exchange(events_, {});
}

void LocalExecutor::read_channel(Attempt& attempt) {
  Message message = receive_message(attempt.channel.get(), MSG_DONTWAIT);
  if (message.kind == MessageKind::kNothing) return;
  being_forked_.erase(attempt.channel.get());
  switch (message.kind) {
    case MessageKind::kAlive:
      return;
    case MessageKind::kStarted:
      return attempt.spec.reset();
    case MessageKind::kOutput:
      events_.emplace_back(OutputAvailable{attempt.id});
      return;
    case MessageKind::kShortage:
      if (!is_set(attempt.host) || hosts_.note_shortage(attempt.host)) attempt.launches = 0;
      return postpone(attempt);
    default:
      return read_report(attempt, std::move(message));
  }
}

/// A channel that has closed reads as a report that makes no sense.
void LocalExecutor::read_report(Attempt& attempt, Message message) {
  if (message.long_body) {
    detach_channel(attempt, false);
    return read_long_report(attempt.id, std::move(message));
  }
  std::optional<Report> report = Report::decode(message.body);
  detach_channel(attempt, report && report->reusable);
  accept_report(attempt.id, std::move(report));
}

void LocalExecutor::read_long_report(const AttemptId& id, Message message) {
  const auto unread = std::make_shared<Message>(std::move(message));
  file_jobs_.start([this, id, unread]() -> BackgroundJobs::Sequel {
    std::optional<Report> report;
    try {
      unread->read_long_body();
      report = Report::decode(unread->body);
    } catch (const std::system_error&) {
      report.reset();  // The attempt's file has the same.
    }
    return
        [this, id, report = std::move(report)]() mutable { accept_report(id, std::move(report)); };
  });
}

void LocalExecutor::accept_report(const AttemptId& id, std::optional<Report> report) {
  if (!report) return investigate(id, Absence::kJustDied);
  conclude(id, {std::move(report->result), SupervisorRecord::parse(report->supervisor)});
}

void LocalExecutor::detach_channel(Attempt& attempt, bool reusable) {
  by_channel_.erase(attempt.channel.get());
  being_forked_.erase(attempt.channel.get());
  if (is_set(attempt.host)) {
    poller_.remove(attempt.channel.get());
    if (!reusable) attempt.channel.reset();
    hosts_.give_back(attempt.host, std::move(attempt.channel));
  } else if (reusable) {
    pool_.put_back(std::move(attempt.channel));
  } else {
    pool_.drop(std::move(attempt.channel));
  }
}

void LocalExecutor::conclude(const AttemptId& id, AttemptOutcome outcome) {
  const auto entry = attempts_.extract(id);
  Attempt& attempt = entry.mapped();
  return_loan(attempt);
  Sandbox& sandbox = sandboxes_[attempt.sandbox];
  sandbox.running.erase(attempt.id);
  unwatch(attempt);
  queue_.note_room();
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
    if (outcome.result->inline_log && outcome.result->output.size() <= kLargeValueBytes) {
      small_files_.insert(attempt.id);
    }
    events_.emplace_back(AttemptEnded{attempt.id, std::move(*outcome.result)});
  }
  if (sandbox.releasing && sandbox.running.empty()) finish_release(attempt.sandbox);
}

}  // namespace flow
