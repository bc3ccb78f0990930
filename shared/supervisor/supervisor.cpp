#include "shared/supervisor/supervisor.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <span>
#include <system_error>

#include "shared/os/retry.hpp"
#include "shared/supervisor/process_tree.hpp"
#include "shared/supervisor/verdict.hpp"

namespace flow {
namespace {

/// Helpers such as `> >(tee log)` end just after their command, and their output belongs to it.
constexpr Duration kWaitForWriters{100};
constexpr Duration kWaitForOthers{10};
/// Output is announced a little late, so that bursts merge and a short step's needs no word.
constexpr Duration kAnnouncementDelay{2};
constexpr Duration kAnnouncementDelayInJob{200};
/// After this, forking another costs less than the memory that this one holds.
constexpr Duration kLongestIdleTime{2000};
constexpr Duration kKillRoundInterval{50};
constexpr Duration kSpawnRetryDelay{100};
/// A supervisor that has handled more than this would keep the memory while idle.
constexpr std::size_t kHeavyAttemptBytes = std::size_t{64} << 10;

constexpr std::array kAllOrders{Order::kCancel, Order::kKill, Order::kRelease};

SteadyTime limit_from_now(Duration limit) {
  return limit == Duration::zero() ? kNever : steady_now() + limit;
}

std::string why_not_interactive(const AttemptSpec& spec) {
  if (!spec.alone)
    return "The step is interactive, but other steps may run beside it: move it out of its "
           "`parallel` or `for_each`";
  return "The step is interactive, but has no terminal: start the flow with `flowctl run` at one, "
         "without --detach, --idempotency-key or --server";
}

/// False where none will come.
bool await_assignment(const SupervisorPost& post) {
  std::array<pollfd, 2> fds{
      {{post.channel.get(), POLLIN}, {post.hosting ? post.hosting->presence : -1, POLLIN}}};
  const SteadyTime limit = post.hosting ? kNever : steady_now() + kLongestIdleTime;
  return TEMP_FAILURE_RETRY(::poll(fds.data(), fds.size(), poll_timeout(limit))) > 0 &&
         fds[1].revents == 0;
}

// A stopped supervisor would make its run unendable. These two have the kernel continue it whenever
// there is something to act on, which needs no daemon and costs nothing meanwhile.

void continue_on_message(int channel) {
  ::fcntl(channel, F_SETOWN, ::getpid());
  ::fcntl(channel, F_SETSIG, SIGCONT);
  ::fcntl(channel, F_SETFL, O_ASYNC);
}

}  // namespace

SupervisorPost SupervisorPost::take_up(Fd channel, std::optional<Hosting> hosting) {
  ::prctl(PR_SET_NAME, kSupervisorName);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const bool in_job = !channel;
  sigset_t heeded;
  ::sigemptyset(&heeded);
  ::sigaddset(&heeded, SIGCHLD);
  ::sigaddset(&heeded, SIGCONT);  // The timer goes on only once its signal has been read.
  if (in_job) ::sigaddset(&heeded, SIGTERM);
  if (hosting) HostedAttempt::heed_signals(*hosting, heeded);
  if (!in_job) continue_on_message(channel.get());
  for (const Order order : kAllOrders) ::sigaddset(&heeded, signal_for(order));
  return {.signals = Fd(::signalfd(-1, &heeded, SFD_CLOEXEC | SFD_NONBLOCK)),
          .channel = std::move(channel),
          .in_job = in_job,
          .timer = make_continuing_timer(CLOCK_MONOTONIC),
          .hosting = std::move(hosting)};
}

void SupervisorPost::continue_from(SteadyTime time) const {
  itimerspec setting{.it_interval = {.tv_sec = 1}};
  if (time != kNever) {
    setting.it_value.tv_sec =
        std::chrono::ceil<std::chrono::seconds>(time.time_since_epoch()).count();
  }
  ::syscall(SYS_timer_settime, timer, TIMER_ABSTIME, &setting, nullptr);
}

Supervisor::Supervisor(SupervisorPost& post, Assignment assignment, Fd attempt_file)
    : post_(post),
      spool_(std::move(assignment.spool)),
      spec_(std::move(assignment.spec)),
      leftover_{spec_.sandbox.text(),
                spec_.id.text(),
                {::getpid(), ticks_since_boot(), spec_.kill_grace, post.scope}},
      writer_(std::move(attempt_file)),
      deadline_(limit_from_now(spec_.timeout)),
      sandbox_end_(limit_from_now(spec_.sandbox_remaining)) {
  if (post.hosting) hosted_.emplace(*post.hosting, spec_, tree_);
  if (post.hosting && post.hosting->lease != nullptr) lease_.emplace(*post.hosting->lease);
}

Supervisor::~Supervisor() {
  std::ranges::for_each(spec_.environment, wipe);
  std::ranges::for_each(spec_.arguments, wipe);
  wipe(spec_.stdin_text);
}

bool Supervisor::run() {
  post_.continue_from(std::min(deadline_, sandbox_end_));
  std::optional<AttemptResult> ended = execute();
  lease_.reset();
  if (!ended) {
    send_message(post_.channel.get(), MessageKind::kShortage);
    return false;
  }
  if (hosted_) hosted_->finish_input(*ended);
  Report report{.result = std::move(*ended), .supervisor = leftover_.supervisor.text()};
  AttemptResult& result = report.result;
  result.finished_at = wall_now();
  result.used = tree_.used();
  result.wrote_stderr = capture_.wrote_stderr();
  if (!result.up_to_date_since) result.masks = capture_.masks();
  // The command of an `exec` may take an interrupt in its stride.
  result.interrupted =
      hosted_ && hosted_->interrupted() && (hosted_->must_end() || verdict_on(result).failed);
  result.left_files = scratch_ && scratch_->has_new_content();
  if (up_to_date_) check_generated(result);
  if (result.left_processes) Fd(::creat(spool_.note(leftover_).c_str(), 0600)).reset();
  announcement_ = kNever;
  if (post_.in_job) writer_.flush();  // So that no reader sees the result before the log.
  writer_.finish(result);

  // One that has held secrets is not used again: only its end surely wipes every copy.
  const bool heavy =
      up_to_date_ || capture_.accepted_bytes() + result.output.size() + spec_.stdin_text.size() >
                         kHeavyAttemptBytes;
  const bool bound_to_attempt = hosted_ && (post_.hosting->transparent || hosted_->suspended());
  report.reusable = !tree_.has_children() && !heavy && !bound_to_attempt && spec_.secrets.empty() &&
                    result.masks.empty();
  const bool heard =
      post_.channel && send_message(post_.channel.get(), MessageKind::kReport, report.encode());
  if (heard && report.reusable) return true;
  post_.channel.reset();
  if (tree_.has_children()) stay_with_leftovers(result.left_processes);
  return false;
}

void Supervisor::stay_with_leftovers(bool tracked) {
  if (hosted_) {
    hosted_->stand_back();
    part_from_host(*post_.hosting);
  }
  if (tracked) keep_until_released();
  post_.continue_from(kNever);
  while (spec_.keep_processes && !post_.in_job && (capture_.has_writers() || capture_.is_held_up()))
    wait(kNever);
}

std::optional<AttemptResult> Supervisor::execute() {
  std::optional<StepFiles> files;
  try {
    writer_.begin(leftover_.supervisor);
    if (post_.in_job) writer_.flush();
    if (post_.hosting && post_.hosting->outside_run) {
      capture_.keep_no_log();
    } else {
      if (std::optional<AttemptResult> settled = check_sources()) return settled;
      files.emplace(spool_, spec_);
      // What an `exec` leaves there matters to no later step.
      if (!hosted_ || !post_.hosting->transparent)
        scratch_.emplace(spool_.sandbox(spec_.sandbox.text()));
    }
    if (std::optional<AttemptResult> failure = launch()) return failure;
  } catch (const std::system_error& error) {
    files.reset();  // Another supervisor may make them again once the attempt's file is closed.
    if (is_shortage(error.code()) && may_hand_back() && writer_.take_back()) return std::nullopt;
    const std::string failed = is_shortage(error.code())
                                   ? "Cannot start the command: "
                                   : "Cannot prepare the attempt in " + spool_.root() + ": ";
    return AttemptResult{.ending = Ending::kLaunchFailed,
                         .detail = failed + error.code().message()};
  }
  return see_through(files);
}

std::optional<AttemptResult> Supervisor::check_sources() {
  if (spec_.source_check.sources.empty()) return std::nullopt;
  up_to_date_.emplace(spool_, spec_, [this] {
    wait(steady_now());
    check_deadlines();
    return stopped_.has_value();
  });
  std::optional<AttemptResult> settled = up_to_date_->before_command();
  return stopped_ ? stopped_ : settled;
}

void Supervisor::check_generated(AttemptResult& result) {
  up_to_date_->after_command(result);
  if (!result.left_processes || !verdict_on(result).failed) return;
  end_processes();
  result.left_processes = false;
}

/// That is better than to wait here, where supervisors could come to hold every process there is.
/// But a job has no other supervisor to go to, and a host's shortage may be its own for good,
/// unless steps beside this one are its cause.
bool Supervisor::may_hand_back() const {
  return !post_.in_job && (!hosted_ || (!post_.hosting->transparent && !spec_.alone));
}

AttemptResult Supervisor::see_through(const std::optional<StepFiles>& files) {
  await_command();
  AttemptResult result;
  if (stopped_) {
    result = *stopped_;
    end_processes();
  } else {
    const int status = tree_.status().value_or(0);
    result.ending = WIFEXITED(status) ? Ending::kExited : Ending::kSignalled;
    result.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    if (hosted_ && WIFSIGNALED(status)) hosted_->note_death_by(result.code);
    await_stragglers();
    if (result.ending == Ending::kExited && files) files->collect(result);
    settle_leftovers(result);
  }
  capture_.end_log();
  if (!stopped_ && capture_.is_held_up()) {
    await_reader();
    if (stopped_) return *stopped_;
  }
  if (const auto& failure = capture_.failure(); failure && !stopped_) {
    end_processes();
    return *failure;
  }
  return result;
}

std::optional<AttemptResult> Supervisor::launch() {
  if (spec_.interactive && !(hosted_ && hosted_->can_interact())) {
    return AttemptResult{.ending = Ending::kUnrunnable, .detail = why_not_interactive(spec_)};
  }
  Placement placement;
  if (hosted_) {
    // Its host may have been interrupted or stopped since this process last looked.
    for (wait(steady_now()); hosted_->suspended() && !stopped_; check_deadlines())
      wait(std::min(deadline_, sandbox_end_));
    placement = hosted_->place(capture_);
  } else {
    placement.output = capture_.open(OutputStream::kStdout);
    placement.errors = capture_.open(OutputStream::kStderr);
  }
  if (!spec_.stdin_text.empty()) placement.input = memory_file(spec_.stdin_text);
  return spawn(placement);
}

std::optional<AttemptResult> Supervisor::spawn(const Placement& placement) {
  while (!stopped_) {
    try {
      auto spawned = spawn_command(spec_, placement);
      if (auto* failure = std::get_if<AttemptResult>(&spawned)) return std::move(*failure);
      tree_.plant(std::get<pid_t>(spawned));
      if (hosted_ && post_.hosting->shares_group) writer_.note_command(std::get<pid_t>(spawned));
      if (post_.channel && spec_.stdin_text.size() > kLargeValueBytes) {
        send_message(post_.channel.get(), MessageKind::kStarted);
      }
      return std::nullopt;
    } catch (const std::system_error& error) {
      if (!is_shortage(error.code()) || !post_.in_job) throw;
    }
    wait(steady_now() + kSpawnRetryDelay);
    check_deadlines();
  }
  return stopped_;
}

/// By itself, the command could not have ended until its reader had made room for all this.
void Supervisor::await_reader() {
  while (capture_.is_held_up() && !stopped_ && !(hosted_ && hosted_->interrupted())) {
    wait(std::min(deadline_, sandbox_end_));
    check_deadlines();
  }
  if (stopped_) end_processes();
}

void Supervisor::await_command() {
  while (!tree_.status() && !stopped_) {
    wait(std::min(deadline_, sandbox_end_));
    if (const auto& failure = capture_.failure()) stop(failure->ending, failure->detail);
    if (!tree_.status()) check_deadlines();
  }
}

void Supervisor::await_stragglers() {
  const SteadyTime exited = steady_now();
  while (tree_.has_children() && !stopped_) {
    const SteadyTime limit = exited + (capture_.has_writers() ? kWaitForWriters : kWaitForOthers);
    if (steady_now() >= limit) return;
    wait(limit);
  }
}

void Supervisor::check_deadlines() {
  if (steady_now() < std::min(deadline_, sandbox_end_)) return;
  stop(deadline_ <= sandbox_end_ ? Ending::kTimedOut : Ending::kSandboxExpired);
}

void Supervisor::settle_leftovers(AttemptResult& result) {
  // The command had ended by itself, so whatever came since does not change how.
  const bool told_to_stop = std::exchange(stopped_, std::nullopt).has_value();
  if ((spec_.keep_processes && !post_.in_job) || !tree_.lives()) return;
  result.left_processes = !told_to_stop && !post_.in_job && !verdict_on(result).failed;
  if (result.left_processes) return;
  end_processes();
  stopped_.reset();
}

void Supervisor::end_processes() {
  post_.continue_from(steady_now());
  const SteadyTime grace_end = steady_now() + spec_.kill_grace;
  // TERM is then only for what it leaves behind.
  while (hosted_ && hosted_->got_int() && !forced_ && tree_.is_planted() && !tree_.status() &&
         steady_now() < grace_end)
    wait(grace_end);
  if (!forced_) tree_.terminate();
  while (!forced_ && steady_now() < grace_end && tree_.lives()) wait(grace_end);
  while (tree_.kill()) wait(steady_now() + kKillRoundInterval);
}

void Supervisor::keep_until_released() {
  forced_ = false;
  post_.continue_from(sandbox_end_);
  while (!released_ && steady_now() < sandbox_end_ && tree_.lives()) wait(sandbox_end_);
  end_processes();
  ::unlink(spool_.note(leftover_).c_str());
}

void Supervisor::wait(SteadyTime deadline) {
  const bool suspended = hosted_ && hosted_->suspended();
  std::array<pollfd, 7> fds{{capture_.awaited(OutputStream::kStdout),
                             capture_.awaited(OutputStream::kStderr),
                             {post_.signals.get(), POLLIN},
                             {post_.channel.get(), POLLIN},
                             {hosted_ ? hosted_->keyboard() : -1, POLLIN},
                             {suspended ? post_.hosting->presence : -1, POLLIN},
                             hosted_ ? hosted_->awaited_input() : pollfd{-1}}};
  deadline = std::min({deadline, announcement_, hosted_ ? hosted_->next_look() : kNever});
  ::poll(fds.data(), fds.size(), capture_.has_unstored() ? 0 : poll_timeout(deadline));
  const bool printed = capture_.pump({fds[0].revents != 0, fds[1].revents != 0});
  if (fds[2].revents != 0) read_signals();
  if (fds[3].revents != 0) read_channel();
  if (lease_) heed_lease();
  if (fds[5].revents != 0) hosted_->resume();  // No host is left to do it.
  if (fds[6].revents != 0 && !hosted_->feed_input()) stop(Ending::kUnrunnable);
  if (hosted_) hosted_->attend(fds[4].revents != 0);
  if (announcement_ == kNever && printed) {
    announcement_ = steady_now() + (post_.in_job ? kAnnouncementDelayInJob : kAnnouncementDelay);
  } else if (announcement_ <= steady_now()) {
    announce_output();
  }
}

void Supervisor::heed_lease() {
  const LeaseWatch::State state = lease_->look();
  if (state != LeaseWatch::State::kHeld)
    stop(Ending::kLost, "The command was ended, as its lease could not be renewed");
  forced_ = forced_ || state == LeaseWatch::State::kOver;
}

void Supervisor::read_signals() {
  std::array<signalfd_siginfo, 16> signals{};
  const ssize_t size = ::read(post_.signals.get(), signals.data(), sizeof signals);
  const std::size_t count =
      static_cast<std::size_t>(std::max<ssize_t>(size, 0)) / sizeof signals[0];
  for (const signalfd_siginfo& info : std::span(signals).first(count)) {
    const auto signal = static_cast<int>(info.ssi_signo);
    if (const auto* order = std::ranges::find(kAllOrders, signal, signal_for);
        order != kAllOrders.end()) {
      obey(*order);
    } else if (signal == SIGCHLD) {
      tree_.reap();
    } else if (hosted_) {
      hosted_->take_signal(info);
    } else if (signal == SIGTERM) {
      stop(Ending::kLost);
    }
  }
  if (hosted_ && hosted_->must_end()) stop(Ending::kCancelled);
}

void Supervisor::read_channel() {
  const Message message = receive_message(post_.channel.get(), MSG_DONTWAIT);
  if (message.kind == MessageKind::kClosed) post_.channel.reset();
  if (message.kind == MessageKind::kOrder) obey(static_cast<Order>(message.body[0]));
}

void Supervisor::obey(Order order) {
  forced_ = forced_ || order == Order::kKill;
  released_ = released_ || order == Order::kRelease;
  stop(ending_for(order));
}

void Supervisor::announce_output() {
  announcement_ = kNever;
  if (post_.in_job) writer_.flush();
  // An announcement that the daemon has yet to read covers this output too. Before the first, what
  // is unread is another kind of message.
  int unread = 0;
  if (!post_.channel || ::ioctl(post_.channel.get(), SIOCOUTQ, &unread) != 0) return;
  if (has_announced_ && unread > 1) return;
  send_message(post_.channel.get(), MessageKind::kOutput);
  has_announced_ = true;
}

void Supervisor::stop(Ending ending, std::string detail) {
  if (!stopped_) stopped_ = {.ending = ending, .detail = std::move(detail)};
}

void serve_assignments(Fd channel, std::optional<Hosting> hosting) {
  SupervisorPost post = SupervisorPost::take_up(std::move(channel), std::move(hosting));
  if (!post.hosting) send_message(post.channel.get(), MessageKind::kAlive);
  while (post.signals && await_assignment(post)) {
    Message message = receive_message(post.channel.get(), 0);
    if (message.kind == MessageKind::kOrder) continue;  // It crossed the last report.
    message.read_long_body();
    std::optional<Assignment> assignment = decode_assignment(message.body);
    wipe(message.body);
    if (!assignment || !message.file) return;
    if (!Supervisor(post, std::move(*assignment), std::move(message.file)).run()) return;
  }
}

}  // namespace flow
