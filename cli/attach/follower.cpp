#include "cli/attach/follower.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace flow {
namespace {

/// An `exec` is transparent, and leaves CI's logs and pages to its command.
bool reports_to_ci(Voice voice) {
  return (voice == Voice::kFull || voice == Voice::kQuiet) && CiLog::detect().folds();
}

}  // namespace

Follower::Follower(Context& context, Voice voice, Host* host, JunitReport* report)
    : context_(context),
      host_(host),
      report_(report),
      github_(reports_to_ci(voice) && runs_on_github_actions()),
      tails_(report != nullptr || reports_to_ci(voice) ? std::make_optional<FailureTails>()
                                                       : std::nullopt),
      screen_(context.out(), context.err()),
      narrator_(screen_, context.err(), voice, context.invocation(), tails_ ? &*tails_ : nullptr),
      relay_([this](bool is_stderr, std::string_view bytes) {
        screen_.write(is_stderr || context_.json(), bytes);
      }),
      prompts_(context, screen_, voice == Voice::kFull) {
  screen_.set_impatience([this] {
    send_cancels();
    return Interrupts::count() > 0;
  });
  if (host != nullptr) screen_.before_blocking([host] { host->serve_in_background(); });
}

WithJson<RunView> Follower::follow(Call call) {
  if (links_to_daemon()) call.query.emplace_back("host", std::to_string(number_of(host_->id())));
  // These start a command only once they have heard of its attempt.
  if (host_ != nullptr && (host_->hosting().announced != nullptr || !links_to_daemon()))
    call.query.emplace_back("at_once", "true");
  if (github_.has_summary())
    std::erase_if(call.query, [](const auto& option) { return option.first == "brief"; });
  WithJson<RunView> run = context_.client().stream(call, *this);
  run_id_.clear();  // Nothing is left to cancel.
  if (host_ != nullptr) host_->close();
  prompts_.close();
  relay_.end_all();
  tell_of_trouble();
  narrator_.conclude(run);
  write_reports(run);
  return run;
}

void Follower::pass_on(const Fd& file, bool to_stderr) {
  if (!file) return;
  std::string bytes(std::size_t{256} << 10U, '\0');
  for (off_t offset = 0; !stdout_closed();) {
    const ssize_t count = ::pread(file.get(), bytes.data(), bytes.size(), offset);
    if (count < 0) throw_errno("cannot read the command's output back");
    if (count == 0) break;
    screen_.write(to_stderr, {bytes.data(), static_cast<std::size_t>(count)});
    offset += count;
  }
  tell_of_trouble();
}

bool Follower::lost_output() const {
  const int error = screen_.out_error();
  return error != 0 && error != EPIPE;
}

void Follower::on_event(const ProgressEvent& event) {
  if (std::holds_alternative<JoinedEvent>(event)) joined_ = true;
  if (const auto* news = std::get_if<RunEvent>(&event); news != nullptr && run_id_.empty()) {
    run_id_ = news->run.id;
  } else if (const auto* started = std::get_if<AttemptStartedEvent>(&event)) {
    in_attempt_ = true;
    if (started->prefixed)
      relay_.set_prefix(started->attempt, line_prefix(*started, context_.out()));
  } else if (const auto* ended = std::get_if<AttemptEndedEvent>(&event)) {
    in_attempt_ = false;
    narrator_.make_way(false);
    relay_.end(ended->attempt);
  }
  if (tails_) tails_->on_event(event);
  send_cancels();
  narrator_.on_event(event);
  prompts_.on_event(event);
  if (const auto* started = std::get_if<AttemptStartedEvent>(&event)) give_terminal_to(*started);
  prompts_.attend();
  narrator_.redraw();
}

void Follower::give_terminal_to(const AttemptStartedEvent& attempt) {
  if (host_ == nullptr || host_->hosting().announced == nullptr || attempt.prefixed) return;
  narrator_.make_way(true);
  host_->hosting().announced->set(AttemptKey{attempt.attempt});
}

void Follower::on_sent() {
  if (host_ != nullptr) host_->begin();
}

void Follower::on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) {
  if (tails_) tails_->on_output(attempt, is_stderr, bytes);
  relay_.write(attempt, is_stderr, bytes);
  tell_of_trouble();
  narrator_.redraw();
}

void Follower::write_reports(const RunView& run) {
  for (const StepView& step : run.steps.or_empty()) {
    if (report_ != nullptr && step.status == Status::kFailed && !step.attempts.empty())
      report_->set_output(step.attempts.back().id, tails_->of_last_try(step));
  }
  try {
    github_.summarize(run);
  } catch (const std::system_error& error) {
    screen_.say(std::string("flowctl: cannot write to $GITHUB_STEP_SUMMARY: ") + error.what());
  }
}

StreamListener::Interest Follower::interest() {
  const int redraw = narrator_.redraw_in_ms();
  const int look = prompts_.look_again_in_ms();
  const auto [stop, link] = host_ != nullptr ? host_->awaited() : std::array{-1, -1};
  return {
      {{interrupts_.fd(), POLLIN}, {prompts_.awaited(), POLLIN}, {stop, POLLIN}, {link, POLLIN}},
      redraw < 0 || look < 0 ? std::max(redraw, look) : std::min(redraw, look)};
}

StreamListener::Next Follower::on_wake() {
  if (host_ != nullptr) host_->serve_in_background();
  interrupts_.acknowledge();
  send_cancels();
  if (run_id_.empty() && Interrupts::count() > 0) return Next::kWithdraw;
  if (joined_ && Interrupts::count() > 0) {
    throw Error(ErrorKind::kConflict, "withdrawn",
                "Run " + run_id_ + " goes on: this call had only joined it. To end it: " +
                    context_.invocation() + " cancel " + run_id_);
  }
  tell_of_trouble();
  prompts_.attend();
  narrator_.redraw();
  return Next::kContinue;
}

/// An `exec`'s command gets the signal itself, and may take it in its stride.
bool Follower::leaves_interrupts_to_command() const {
  return host_ != nullptr && host_->hosting().transparent && in_attempt_ && host_->is_supervising();
}

// This may run in the midst of a write, so it writes nothing.
void Follower::send_cancels() {
  // First, so that steps hear of a Ctrl-C as INT, before the cancel would give them TERM.
  for (const int signal : Interrupts::take_signals()) {
    if (host_ != nullptr) host_->relay(signal);
  }
  if (cancels_sent_ < Interrupts::count() && leaves_interrupts_to_command()) return;
  while (!run_id_.empty() && !joined_ && cancels_sent_ < Interrupts::count()) {
    ++cancels_sent_;
    try {
      // A supervisor may have reported the first interrupt already, which must not count twice.
      context_.send("POST", run_route(run_id_) + "/cancel?brief=true",
                    {{"force", cancels_sent_ > 1}});
    } catch (const Error& error) {
      const bool had_ended = error.kind() == ErrorKind::kConflict;
      if (!had_ended) throw;
    }
  }
}

void Follower::tell_of_trouble() {
  if (cancels_told_ < cancels_sent_) {
    cancels_told_ = cancels_sent_;
    narrator_.aside(cancels_told_ == 1 ? "cancelling; interrupt again to cut the clean-up short"
                                       : "cancelling the clean-up too");
  }
  if (!stdout_closed() || std::exchange(told_of_stdout_, true)) return;
  if (lost_output()) {
    screen_.say("flowctl: cannot write to stdout: " +
                std::generic_category().message(screen_.out_error()));
  } else {
    narrator_.aside("stdout was closed; the run goes on, and '" + context_.invocation() +
                    " logs' has its output");
  }
}

Call start_call(const std::string& route, const Json& body, bool brief) {
  Call call{"POST", route, dump_json(body), {{"stream", "true"}}};
  if (brief) call.query.emplace_back("brief", "true");
  if (runs_on_github_actions()) call.query.emplace_back("mask_lines", "true");
  if (const Json& wait = member(body, "wait_for_slot"); wait.is_string()) {
    // Zero asks for no wait, which is no reason to hurry a daemon that has yet to start.
    if (const Duration most = parse_duration(wait.get<std::string>()); most.count() > 0)
      call.time_limit = most;
  }
  return call;
}

std::string line_prefix(const AttemptStartedEvent& attempt, const Terminal& terminal) {
  return terminal.paint('[' + printable(step_title(attempt.step)) + ']', Colour::kDim) + ' ';
}

int exit_code_of_run(const RunView& run) {
  if (run.status == Status::kSucceeded) return 0;
  if (run.status > Status::kCancelled) return kExitRefused;
  return run.status == Status::kCancelled ? kExitCancelled : kExitFailed;
}

}  // namespace flow
