#include "shared/supervisor/hosted_attempt.hpp"

#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "shared/protocol/caller.hpp"
#include "shared/supervisor/verdict.hpp"

namespace flow {
namespace {

constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// A pager would wait for keys that a step beside others does not get.
constexpr std::array<std::string_view, 4> kPagerVariables{"PAGER", "GIT_PAGER", "MANPAGER",
                                                          "SYSTEMD_PAGER"};

std::string_view name_of_variable(std::string_view entry) {
  return entry.substr(0, entry.find('='));
}

void add_own_environment(std::vector<std::string>& given, bool outside_run) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = name_of_variable(*entry);
    const bool replaced = (!outside_run && std::ranges::contains(kNeverInherited, name)) ||
                          std::ranges::contains(given, name, name_of_variable);
    if (!replaced) all.emplace_back(*entry);
  }
  given.insert_range(given.begin(), all);
}

void switch_pagers_off(std::vector<std::string>& environment) {
  std::erase_if(environment, [](const std::string& entry) {
    return std::ranges::contains(kPagerVariables, name_of_variable(entry));
  });
  for (const std::string_view name : kPagerVariables) {
    environment.push_back(std::string(name) + "=cat");
  }
}

}  // namespace

HostedAttempt::HostedAttempt(const Hosting& hosting, AttemptSpec& spec, const ProcessTree& tree)
    : hosting_(hosting), spec_(spec), tree_(tree) {
  if (hosting.transparent) add_own_environment(spec.environment, hosting.outside_run);
  if (hosting.announced != nullptr && spec.alone) hosting.announced->await(spec.id.key);
}

void HostedAttempt::heed_signals(const Hosting& hosting, sigset_t& heeded) {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH}) {
    if (!hosting.signals.ignores(signal)) ::sigaddset(&heeded, signal);
  }
  ::sigaddset(&heeded, relay_signal_number());
}

bool HostedAttempt::can_interact() const {
  return spec_.alone && hosting_.shares_group &&
         (::isatty(STDOUT_FILENO) == 1 || ::isatty(STDERR_FILENO) == 1);
}

bool HostedAttempt::is_interactive() const {
  const bool wanted = spec_.interactive || (hosting_.interactive && !spec_.is_condition);
  return wanted && spec_.stdin_text.empty() && can_interact();
}

Placement::Group HostedAttempt::group() const {
  if (!hosting_.shares_group) return Placement::Group::kOwn;
  if (is_interactive() && terminal_) return Placement::Group::kOwnTerminal;
  // Only a new session is rid of the terminal, so that a prompt fails and does not wait.
  return hosting_.transparent || spec_.alone ? Placement::Group::kCallers
                                             : Placement::Group::kOwnSession;
}

Placement HostedAttempt::place(Capture& capture) {
  Placement placement{.signals = hosting_.signals};
  // An `if` is judged by whether it wrote to stderr.
  const bool joined =
      !spec_.is_condition && (hosting_.stores[0] || hosting_.stores[1]) && hosting_.outputs_joined;
  if (joined || hosting_.stores[0]) placement.output = open_output(capture, OutputStream::kStdout);
  if (!joined && hosting_.stores[1]) placement.errors = open_output(capture, OutputStream::kStderr);
  if (joined) capture.join_streams();
  placement.errors_follow_output = joined;
  placement.group = group();
  if (hosting_.input_spool >= 0)
    placement.input = replay_.emplace(hosting_.input_spool).commands_end();
  placement.dies_with_supervisor = hosting_.lease != nullptr || replay_;
  if (placement.group == Placement::Group::kOwnTerminal) {
    placement.input = terminal_->commands_end();
    attend(false);
  }
  // The first Ctrl-C cancels a run, and must not cut its clean-up short.
  if (spec_.is_clean_up && placement.group == Placement::Group::kCallers) {
    ::sigaddset(&placement.signals.ignored, SIGINT);
  }
  // It may be one that no path leads to, or that this user may not enter.
  placement.keeps_directory = hosting_.transparent && spec_.directory == hosting_.directory;
  return placement;
}

Fd HostedAttempt::open_output(Capture& capture, OutputStream stream) {
  const int callers = stream == OutputStream::kStdout ? STDOUT_FILENO : STDERR_FILENO;
  if (hosting_.transparent) capture.pass_on(stream, callers);
  if (!spec_.is_condition && !terminal_ && ::isatty(callers) == 1) {
    if (Fd end = open_terminal(capture, stream, callers)) return end;
  }
  return capture.open(stream);
}

Fd HostedAttempt::open_terminal(Capture& capture, OutputStream stream, int model) try {
  using Keys = PseudoTerminal::Keys;
  const bool gets_keys = hosting_.shares_group && (hosting_.transparent || spec_.alone);
  const Keys keys = gets_keys ? Keys::kOnRequest : Keys::kNone;
  terminal_.emplace(model, is_interactive() ? Keys::kAlways : keys);
  Fd end = terminal_->commands_end();
  capture.read_terminal(stream, terminal_->reading_end());
  if (!gets_keys && !hosting_.transparent) switch_pagers_off(spec_.environment);
  return end;
} catch (const std::system_error&) {
  // The system has only so many, and a pipe serves all but a step that is to read from it.
  terminal_.reset();
  if (is_interactive()) throw;
  return {};
}

pollfd HostedAttempt::awaited_input() const {
  return replay_ && !input_error_ ? replay_->awaited() : pollfd{-1};
}

bool HostedAttempt::feed_input() try {
  if (replay_) replay_->advance();
  return true;
} catch (const std::system_error& error) {
  input_error_ = error.code();
  return false;
}

void HostedAttempt::finish_input(AttemptResult& result) {
  try {
    if (replay_ && !input_error_) replay_->finish();
  } catch (const std::system_error& error) {
    input_error_ = error.code();
  }
  replay_.reset();
  if (!input_error_ || !verdict_on(result).failed) return;
  result = {.ending = Ending::kUnrunnable,
            .detail = "The command's input could not be kept in $TMPDIR for another attempt: " +
                      input_error_.message()};
}

void HostedAttempt::attend(bool key_waits) {
  if (!terminal_) return;
  suspended_ || tree_.status() ? terminal_->release_keyboard() : terminal_->attend(key_waits);
}

void HostedAttempt::stand_back() {
  resume();
  interruption_ = 0;
  stands_back_ = true;
  if (hosting_.shares_group) ::setsid();
}

void HostedAttempt::take_signal(const signalfd_siginfo& info) {
  if (stands_back_) return;
  const bool relayed = std::cmp_equal(info.ssi_signo, relay_signal_number());
  const int signal = relayed ? info.ssi_int : static_cast<int>(info.ssi_signo);
  if (hosting_.signals.ignores(signal) || (signal == SIGCONT && !relayed)) return;
  if (signal == SIGWINCH) {
    if (!terminal_) return;
    terminal_->copy_size();
    // Again, as those in the caller's group may have asked for the size too early.
    if (group() != Placement::Group::kOwnTerminal) tree_.signal_job(SIGWINCH);
    return;
  }
  if (!relayed && hosting_.shares_group) sent_to_group_.insert(signal);
  hosting_.transparent ? pass_to_command(signal, relayed) : act_for_step(signal, relayed);
}

bool HostedAttempt::has_reached_command(int signal) {
  return sent_to_group_.erase(signal) != 0 && tree_.shares_our_group();
}

void HostedAttempt::pass_to_command(int signal, bool relayed) {
  if (std::ranges::contains(kEndingSignals, signal)) interruption_ = signal;
  if (relayed && !has_reached_command(signal)) tree_.signal_command(signal);
}

void HostedAttempt::act_for_step(int signal, bool relayed) {
  if (signal == SIGCONT) return resume();
  if (signal == SIGTSTP && relayed) {
    suspended_ = true;
    // One that has had TSTP is left to tidy the screen first.
    if (!has_reached_command(SIGTSTP)) tree_.signal_all(SIGSTOP);
  }
  if (!std::ranges::contains(kEndingSignals, signal) || spec_.is_clean_up || interrupted()) return;
  interruption_ = signal;
  if (signal == SIGINT && !has_reached_command(SIGINT)) tree_.signal_job(SIGINT);
}

void HostedAttempt::note_death_by(int signal) {
  // On a terminal of its own, it alone was given the Ctrl-C.
  if (signal == SIGINT && group() == Placement::Group::kOwnTerminal) interruption_ = signal;
}

bool HostedAttempt::must_end() const {
  return interrupted() && (!hosting_.transparent || !tree_.is_planted());
}

void HostedAttempt::resume() {
  if (std::exchange(suspended_, false)) tree_.signal_all(SIGCONT);
}

}  // namespace flow
