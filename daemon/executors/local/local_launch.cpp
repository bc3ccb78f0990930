// The part of LocalExecutor that gets an attempt to a supervisor.

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "daemon/executors/local/local_executor.hpp"
#include "shared/base/error.hpp"
#include "shared/os/program.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

/// A supervisor or the launcher may be found dead only when it is given work.
constexpr int kMostLaunches = 3;
constexpr Duration kHostedRetryDelay{100};

/// More than one, so that a burst still spreads while the engine waits for a slow disk.
constexpr std::size_t kMostBeingForked = 4;

bool has_large_assignment(const AttemptSpec& spec) {
  std::size_t bytes = spec.stdin_text.size() + (spec.script ? spec.script->size() : 0);
  for (const auto* texts : {&spec.arguments, &spec.environment, &spec.secrets}) {
    for (const std::string& text : *texts) bytes += text.size();
  }
  return bytes > kLargeValueBytes;
}

}  // namespace

void LocalExecutor::start(AttemptSpec spec) {
  Sandbox& sandbox = sandboxes_[spec.sandbox];
  sandbox.running.insert(spec.id);
  // Taken out, so that a running attempt does not keep it in memory.
  std::shared_ptr<const std::string> input = std::move(spec.input_json);
  if (sandbox.stage == SandboxStage::kUnmade) sandbox.input = std::move(input);
  Attempt& attempt =
      attempts_[spec.id] = {.id = spec.id, .sandbox = spec.sandbox, .host = spec.host};
  attempt.spec = std::make_shared<const AttemptSpec>(std::move(spec));
  enqueue(attempt, false);
  launch_waiting();
}

void LocalExecutor::set_pace(std::size_t starts_for_each_core) {
  starts_left_ = starts_for_each_core * core_count();
}

void LocalExecutor::enqueue(Attempt& attempt, bool first) {
  attempt.waiting = true;
  if (!is_set(attempt.host)) {
    if (attempt.spec->alone) return queue_.add_lone(attempt.id);
    return first ? queue_.add_first(attempt.id) : queue_.add(attempt.id);
  }
  return_loan(attempt);
  hosts_.add_waiting(attempt.host, attempt.id);
}

void LocalExecutor::launch_hosted() {
  while (std::optional<Hosts::Loan> loan = hosts_.next(starts_left_ > 0)) {
    const auto found = attempts_.find(loan->attempt);
    // One whose sandbox is being made is queued again when that is done.
    if (found == attempts_.end() || !found->second.waiting ||
        sandboxes_[found->second.sandbox].stage == SandboxStage::kBeingMade) {
      hosts_.give_back(loan->host, std::move(loan->channel));
      continue;
    }
    found->second.lent = std::move(loan->channel);
    launch(found->second);
  }
}

void LocalExecutor::return_loan(Attempt& attempt) {
  if (attempt.lent) hosts_.give_back(attempt.host, std::move(attempt.lent));
}

void LocalExecutor::take_news_of_hosts() {
  const auto stops_waiting = [this](const AttemptId& id) {
    const auto found = attempts_.find(id);
    return found != attempts_.end() && std::exchange(found->second.waiting, false);
  };
  const Hosts::News news = hosts_.take_news();
  // First, so that a step that died with its caller is not followed by another.
  events_.insert_range(events_.begin(), news.left);
  for (const AttemptId& id : news.stranded) {
    if (stops_waiting(id)) conclude(id, {});
  }
  for (const auto& [id, cause] : news.failed) {
    if (stops_waiting(id))
      fail_launch(attempts_.at(id), "its flowctl can start no process: " + cause);
  }
}

/// Forking a supervisor costs more than a short command. So of many attempts that start together,
/// each takes whichever comes first: the next new supervisor, or one that has finished.
void LocalExecutor::launch_waiting() {
  launch_hosted();
  while (pool_.has_idle() || being_forked_.size() < kMostBeingForked) {
    const std::optional<AttemptId> id = queue_.next(starts_left_ > 0);
    if (!id) return;
    const auto attempt = attempts_.find(*id);
    if (attempt != attempts_.end() && attempt->second.waiting) launch(attempt->second);
  }
}

void LocalExecutor::launch(Attempt& attempt) {
  Sandbox& sandbox = sandboxes_[attempt.sandbox];
  if (sandbox.stage == SandboxStage::kBeingMade) return;  // It is queued again when that is done.
  attempt.waiting = false;
  const bool large_input = sandbox.input && sandbox.input->size() > kLargeValueBytes;
  if (large_input) return make_sandbox_in_background(attempt, sandbox);
  try {
    if (sandbox.stage == SandboxStage::kUnmade) {
      spool_.open_sandbox(attempt.sandbox.text(), sandbox.input.get());
      sandbox.stage = SandboxStage::kMade;
      sandbox.input.reset();
    }
    if (has_large_assignment(*attempt.spec)) return encode_in_background(attempt);
    hand_over(attempt, nullptr);
  } catch (const std::system_error& error) {
    postpone_or_fail(attempt, error);
  }
}

void LocalExecutor::work_ahead(const Attempt& attempt, std::function<void()> work,
                               std::function<void(Attempt&, bool done)> then) {
  file_jobs_.start([this, id = attempt.id, work = std::move(work),
                    then = std::move(then)]() -> BackgroundJobs::Sequel {
    std::optional<std::system_error> failure;
    try {
      work();
    } catch (const std::system_error& error) {
      failure = error;
    }
    return [this, id, then, failure] {
      Attempt& waiter = attempts_.at(id);
      try {
        then(waiter, !failure);
        if (failure) postpone_or_fail(waiter, *failure);
      } catch (const std::system_error& error) {
        postpone_or_fail(waiter, error);
      }
    };
  });
}

/// The attempt cannot end meanwhile, so neither can its sandbox be removed while it is made.
void LocalExecutor::make_sandbox_in_background(const Attempt& attempt, Sandbox& sandbox) {
  sandbox.stage = SandboxStage::kBeingMade;
  const auto write = [spool = spool_, id = attempt.sandbox.text(), input = sandbox.input] {
    spool.open_sandbox(id, input.get());
  };
  work_ahead(attempt, write, [this, &sandbox](Attempt& first, bool done) {
    sandbox.stage = done ? SandboxStage::kMade : SandboxStage::kUnmade;
    for (const AttemptId& other : sandbox.running) {
      if (Attempt& waiter = attempts_.at(other); waiter.waiting) enqueue(waiter, false);
    }
    if (!done) return;
    sandbox.input.reset();
    queue_again(first);
  });
}

void LocalExecutor::encode_in_background(const Attempt& attempt) {
  const auto body = std::make_shared<Fd>();
  const auto encode = [body, root = spool_.root(), spec = attempt.spec] {
    *body = memory_file(encode_assignment(root, *spec));
  };
  work_ahead(attempt, encode, [this, body](Attempt& encoded, bool done) {
    if (done) encoded.orders.empty() ? hand_over(encoded, body.get()) : queue_again(encoded);
  });
}

Fd LocalExecutor::take_supervisor(Attempt& attempt, const Fd& file) {
  if (attempt.lent) {
    poller_.add(attempt.lent.get());
    return std::move(attempt.lent);
  }
  if (attempt.launches == 0 && pool_.has_idle()) return pool_.take_idle();
  if (!by_channel_.empty() && is_reserved(file))
    throw std::system_error(EMFILE, std::generic_category());
  Fd channel = pool_.take_fresh();
  being_forked_.insert(channel.get());
  return channel;
}

void LocalExecutor::hand_over(Attempt& attempt, const Fd* encoded) {
  const std::string path = spool_.attempt(attempt.id.text());
  const Fd file = open_file(path, O_WRONLY | O_CREAT);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) throw_errno(path);
  attempt.channel = take_supervisor(attempt, file);
  const int channel = attempt.channel.get();
  by_channel_[channel] = &attempt;
  const bool sent = encoded != nullptr
                        ? send_long_message(channel, MessageKind::kAssignment, *encoded, file.get())
                        : send_message(channel, MessageKind::kAssignment,
                                       encode_assignment(spool_.root(), *attempt.spec), file.get());
  // A supervisor that has died shows as a closed channel, and is replaced then.
  if (!sent && errno != EPIPE && errno != ECONNRESET) throw_errno("Cannot reach a supervisor");
  ++attempt.launches;
  if (starts_left_ == 1) jobs_.post([] {});  // Another turn, for the rest.
  if (starts_left_ > 0) --starts_left_;
}

void LocalExecutor::postpone(Attempt& attempt) {
  if (attempt.channel) detach_channel(attempt, false);
  if (is_set(attempt.host)) {
    jobs_.post([this, id = attempt.id] { queue_again(attempts_.at(id)); }, kHostedRetryDelay);
    return;
  }
  queue_.note_shortage();
  queue_again(attempt);
}

void LocalExecutor::postpone_or_fail(Attempt& attempt, const std::system_error& error) {
  if (is_shortage(error.code())) return postpone(attempt);
  if (attempt.channel) detach_channel(attempt, false);
  fail_launch(attempt, error.what());
}

void LocalExecutor::queue_again(Attempt& attempt) {
  if (!attempt.orders.empty()) {
    jobs_.post([this, id = attempt.id] { accept_outcome(id, {}); });
  } else if (attempt.launches == kMostLaunches) {
    fail_launch(attempt, "every supervisor process that was to run it died or could not start it");
  } else {
    enqueue(attempt, true);
  }
}

void LocalExecutor::fail_launch(const Attempt& attempt, const std::string& cause) {
  const AttemptResult result{.ending = Ending::kLaunchFailed,
                             .detail = "Cannot start the attempt: " + cause,
                             .inline_log = ""};
  jobs_.post([this, id = attempt.id, result] { conclude(id, {.result = result}); });
}

}  // namespace flow
