// The part of LocalExecutor that gets an attempt to a supervisor.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <cerrno>

#include "daemon/executors/local/local_executor.hpp"
#include "shared/base/error.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

/// A supervisor or the launcher may be found dead only when it is given work.
constexpr int kMostLaunches = 3;

/// More than one, so that a burst still spreads while the engine waits for a slow disk.
constexpr std::size_t kMostBeingForked = 4;

bool has_large_assignment(const AttemptSpec& spec) {
  std::size_t bytes = spec.stdin_text.size() + (spec.script ? spec.script->size() : 0);
  for (const auto* texts : {&spec.arguments, &spec.environment, &spec.secrets}) {
    for (const std::string& text : *texts) bytes += text.size();
  }
  return bytes > kLargeValueBytes;
}

/// The last eighth is kept for the rest of the daemon, which must still hear a `cancel`.
/// The kernel gives the lowest number that is free, so a high one shows that few are left.
bool is_reserved(const Fd& newest) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return static_cast<rlim_t>(newest.get()) >= files.rlim_cur - files.rlim_cur / 8;
}

}  // namespace

void LocalExecutor::start(AttemptSpec spec) {
  Sandbox& sandbox = sandboxes_[spec.sandbox];
  sandbox.running.insert(spec.id);
  // Taken out, so that a running attempt does not keep it in memory.
  std::shared_ptr<const std::string> input = std::move(spec.input_json);
  if (sandbox.stage == SandboxStage::kUnmade) sandbox.input = std::move(input);
  Attempt& attempt = attempts_[spec.id] = {.id = spec.id, .sandbox = spec.sandbox, .waiting = true};
  attempt.spec = std::make_shared<const AttemptSpec>(std::move(spec));
  queue_.add(attempt.id);
  launch_waiting();
}

/// Forking a supervisor costs more than a short command. So of many attempts that start together,
/// each takes whichever comes first: the next new supervisor, or one that has finished.
void LocalExecutor::launch_waiting() {
  while (pool_.has_idle() || being_forked_.size() < kMostBeingForked) {
    const std::optional<AttemptId> id = queue_.next();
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
      if (attempts_.at(other).waiting) queue_.add(other);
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

void LocalExecutor::hand_over(Attempt& attempt, const Fd* encoded) {
  const std::string path = spool_.attempt(attempt.id.text());
  const Fd file = open_file(path, O_WRONLY | O_CREAT);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) throw_errno(path);
  const bool fresh = attempt.launches > 0 || !pool_.has_idle();
  if (fresh && !by_channel_.empty() && is_reserved(file)) {
    throw std::system_error(EMFILE, std::generic_category());
  }
  attempt.channel = fresh ? pool_.take_fresh() : pool_.take_idle();
  const int channel = attempt.channel.get();
  if (fresh) being_forked_.insert(channel);
  by_channel_[channel] = &attempt;
  const bool sent = encoded != nullptr
                        ? send_long_message(channel, MessageKind::kAssignment, *encoded, file.get())
                        : send_message(channel, MessageKind::kAssignment,
                                       encode_assignment(spool_.root(), *attempt.spec), file.get());
  // A supervisor that has died shows as a closed channel, and is replaced then.
  if (!sent && errno != EPIPE && errno != ECONNRESET) throw_errno("Cannot reach a supervisor");
  ++attempt.launches;
}

void LocalExecutor::postpone(Attempt& attempt) {
  if (attempt.channel) detach_channel(attempt, false);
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
    fail_launch(attempt, "each supervisor that it was given to died before it began");
  } else {
    attempt.waiting = true;
    queue_.add_first(attempt.id);
  }
}

void LocalExecutor::fail_launch(const Attempt& attempt, const std::string& cause) {
  const AttemptResult result{.ending = Ending::kLaunchFailed,
                             .detail = "Cannot start the attempt: " + cause,
                             .inline_log = ""};
  jobs_.post([this, id = attempt.id, result] { conclude(id, {.result = result}); });
}

}  // namespace flow
