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
#include <system_error>

#include "shared/os/retry.hpp"
#include "shared/supervisor/process_tree.hpp"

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

// A stopped supervisor would make its run unendable. These two have the kernel continue it whenever
// there is something to act on, which needs no daemon and costs nothing meanwhile.

void continue_on_message(int channel) {
  ::fcntl(channel, F_SETOWN, ::getpid());
  ::fcntl(channel, F_SETSIG, SIGCONT);
  ::fcntl(channel, F_SETFL, O_ASYNC);
}

int make_continuing_timer() {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGCONT;
  int timer = -1;
  // Older C libraries keep the wrapper in a library of its own.
  ::syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer);
  return timer;
}

}  // namespace

SupervisorPost SupervisorPost::take_up(Fd channel) {
  ::prctl(PR_SET_NAME, kSupervisorName);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const bool in_job = !channel;
  sigset_t heeded;
  ::sigemptyset(&heeded);
  ::sigaddset(&heeded, SIGCHLD);
  ::sigaddset(&heeded, SIGCONT);  // The timer goes on only once its signal has been read.
  if (in_job) ::sigaddset(&heeded, SIGTERM);
  if (!in_job) continue_on_message(channel.get());
  for (const Order order : kAllOrders) ::sigaddset(&heeded, signal_for(order));
  return {.signals = Fd(::signalfd(-1, &heeded, SFD_CLOEXEC | SFD_NONBLOCK)),
          .channel = std::move(channel),
          .in_job = in_job,
          .timer = make_continuing_timer()};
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
      sandbox_end_(limit_from_now(spec_.sandbox_remaining)) {}

Supervisor::~Supervisor() {
  std::ranges::for_each(spec_.environment, wipe);
  std::ranges::for_each(spec_.arguments, wipe);
  wipe(spec_.stdin_text);
}

bool Supervisor::run() {
  post_.continue_from(std::min(deadline_, sandbox_end_));
  std::optional<AttemptResult> ended = execute();
  if (!ended) {
    send_message(post_.channel.get(), MessageKind::kShortage);
    return false;
  }
  Report report{.result = std::move(*ended), .supervisor = leftover_.supervisor.text()};
  AttemptResult& result = report.result;
  result.finished_at = wall_now();
  result.wrote_stderr = capture_.wrote_stderr();
  result.masks = capture_.masks();
  result.left_files = scratch_ && scratch_->has_new_content();
  if (result.left_processes) Fd(::creat(spool_.note(leftover_).c_str(), 0600)).reset();
  announcement_ = kNever;
  if (post_.in_job) writer_.flush();  // So that no reader sees the result before the log.
  writer_.finish(result);

  // One that has held secrets is not used again: only its end surely wipes every copy.
  const bool heavy = capture_.accepted_bytes() + result.output.size() + spec_.stdin_text.size() >
                     kHeavyAttemptBytes;
  report.reusable =
      !tree_.has_children() && !heavy && spec_.secrets.empty() && result.masks.empty();
  const bool heard =
      post_.channel && send_message(post_.channel.get(), MessageKind::kReport, report.encode());
  if (heard && report.reusable) return true;
  post_.channel.reset();
  if (result.left_processes) keep_until_released();
  post_.continue_from(kNever);
  while (spec_.keep_processes && !post_.in_job && capture_.has_writers()) wait(kNever);
  return false;
}

std::optional<AttemptResult> Supervisor::execute() {
  std::optional<StepFiles> files;
  try {
    writer_.begin(leftover_.supervisor);
    if (post_.in_job) writer_.flush();
    files.emplace(spool_, spec_);
    scratch_.emplace(spool_.sandbox(spec_.sandbox.text()));
    if (std::optional<AttemptResult> failure = launch()) return failure;
  } catch (const std::system_error& error) {
    files.reset();  // Another supervisor may make them again once the attempt's file is closed.
    if (is_shortage(error.code()) && may_hand_back() && writer_.take_back()) return std::nullopt;
    return AttemptResult{
        .ending = Ending::kLaunchFailed,
        .detail = "Cannot prepare the attempt in " + spool_.root() + ": " + error.code().message()};
  }
  return see_through(*files);
}

/// That is better than to wait here, where supervisors could come to hold every process there is.
/// But a job has no other supervisor to go to, and a caller hands over its stdin only once.
bool Supervisor::may_hand_back() const { return !post_.in_job && spec_.stdio_socket.empty(); }

AttemptResult Supervisor::see_through(const StepFiles& files) {
  await_command();
  AttemptResult result;
  if (stopped_) {
    result = *stopped_;
    end_processes();
  } else {
    const int status = tree_.status().value_or(0);
    result.ending = WIFEXITED(status) ? Ending::kExited : Ending::kSignalled;
    result.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    await_stragglers();
    if (result.ending == Ending::kExited) files.collect(result);
    settle_leftovers(result);
  }
  capture_.end_log();
  if (const auto& failure = capture_.failure(); failure && !stopped_) {
    end_processes();
    return *failure;
  }
  return result;
}

std::optional<AttemptResult> Supervisor::launch() {
  HandedStdio stdio;
  if (!spec_.stdio_socket.empty()) {
    std::optional<HandedStdio> handed = fetch_stdio();
    if (!handed) {
      stop(Ending::kUnrunnable, "The flowctl that held the command's stdin and stdout has gone");
      return stopped_;
    }
    stdio = std::move(*handed);
  } else if (!spec_.stdin_text.empty()) {
    stdio.input = memory_file(spec_.stdin_text);
  }
  if (!stdio.output) stdio.output = capture_.open(OutputStream::kStdout);
  const Fd errors = capture_.open(OutputStream::kStderr);
  // Our own stdin is /dev/null.
  const int input = stdio.input ? stdio.input.get() : STDIN_FILENO;
  return spawn({input, stdio.output.get(), errors.get()});
}

std::optional<AttemptResult> Supervisor::spawn(const std::array<int, 3>& stdio) {
  while (!stopped_) {
    try {
      auto spawned = spawn_command(spec_, stdio);
      if (auto* failure = std::get_if<AttemptResult>(&spawned)) return std::move(*failure);
      tree_.plant(std::get<pid_t>(spawned));
      if (post_.channel && spec_.stdin_text.size() > kLargeValueBytes) {
        send_message(post_.channel.get(), MessageKind::kStarted);
      }
      return std::nullopt;
    } catch (const std::system_error& error) {
      if (!is_shortage(error.code()) || may_hand_back()) throw;
    }
    wait(steady_now() + kSpawnRetryDelay);
    check_deadlines();
  }
  return stopped_;
}

std::optional<HandedStdio> Supervisor::fetch_stdio() {
  const Fd connection = ask_for_stdio(spec_.stdio_socket);
  while (connection && !stopped_) {
    if (wait(std::min(deadline_, sandbox_end_), connection.get())) return receive_stdio(connection);
    check_deadlines();
  }
  return std::nullopt;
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
  result.left_processes = !told_to_stop && !post_.in_job && !is_failure(result);
  if (result.left_processes) return;
  end_processes();
  stopped_.reset();
}

void Supervisor::end_processes() {
  post_.continue_from(steady_now());
  if (!forced_) tree_.terminate();
  const SteadyTime grace_end = steady_now() + spec_.kill_grace;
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

bool Supervisor::wait(SteadyTime deadline, int extra) {
  std::array<pollfd, 5> fds{{{capture_.fd(OutputStream::kStdout), POLLIN},
                             {capture_.fd(OutputStream::kStderr), POLLIN},
                             {post_.signals.get(), POLLIN},
                             {post_.channel.get(), POLLIN},
                             {extra, POLLIN}}};
  ::poll(fds.data(), fds.size(),
         capture_.has_unstored() ? 0 : poll_timeout(std::min(deadline, announcement_)));
  const bool printed = capture_.pump({fds[0].revents != 0, fds[1].revents != 0});
  if (fds[2].revents != 0) read_signals();
  if (fds[3].revents != 0) read_channel();
  if (announcement_ == kNever && printed) {
    announcement_ = steady_now() + (post_.in_job ? kAnnouncementDelayInJob : kAnnouncementDelay);
  } else if (announcement_ <= steady_now()) {
    announce_output();
  }
  return fds[4].revents != 0;
}

void Supervisor::read_signals() {
  std::array<signalfd_siginfo, 8> signals{};
  std::ignore = ::read(post_.signals.get(), signals.data(), sizeof signals);
  for (const signalfd_siginfo& info : signals) {
    const auto signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGCHLD) tree_.reap();
    if (signal == SIGTERM) stop(Ending::kLost);
    for (const Order order : kAllOrders) {
      if (signal == signal_for(order)) obey(order);
    }
  }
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

void serve_assignments(Fd channel) {
  SupervisorPost post = SupervisorPost::take_up(std::move(channel));
  send_message(post.channel.get(), MessageKind::kAlive);
  while (post.signals) {
    pollfd work{post.channel.get(), POLLIN};
    if (::poll(&work, 1, poll_timeout(steady_now() + kLongestIdleTime)) == 0) return;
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
