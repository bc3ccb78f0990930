#include "cli/attach/prompts.hpp"

#include <absl/strings/ascii.h>
#include <poll.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/render/text.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

constexpr int kForegroundLookMs = 250;
constexpr Duration kShortestBackoffWithKeys{500};
/// As Linux has it. What a shorter read left would answer the next question.
constexpr std::size_t kLongestTypedLine = 4096;

/// Nothing where nothing was typed, and empty at the end of input.
std::optional<std::string> read_typed() {
  pollfd typed{STDIN_FILENO, POLLIN};
  if (::poll(&typed, 1, 0) <= 0) return std::nullopt;
  std::array<char, kLongestTypedLine> bytes{};
  const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return std::nullopt;
  return std::string(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
}

}  // namespace

std::string local_user_name() {
  if (std::string user = environment_text("USER"); !user.empty()) return user;
  const passwd* account = ::getpwuid(::getuid());
  return account != nullptr ? account->pw_name : "uid " + std::to_string(::getuid());
}

Prompts::Prompts(Context& context, Screen& screen, bool offers_keys)
    : context_(context),
      screen_(screen),
      open_(!context.json() && ::isatty(STDIN_FILENO) == 1 && ::isatty(STDERR_FILENO) == 1),
      offers_keys_(offers_keys && screen.can_be_live()) {}

void Prompts::on_event(const ProgressEvent& event) {
  if (!open_) return;
  if (const auto* news = std::get_if<StepEvent>(&event)) on_step(news->step);
  if (std::holds_alternative<RunEvent>(event)) run_has_news_ = true;
  if (const auto* started = std::get_if<AttemptStartedEvent>(&event)) {
    backoffs_.erase(started->step_id);
    // One that runs alone is about to have the terminal.
    if (!started->prefixed) backoffs_.clear();
  }
  if (backoffs_.empty()) key_mode_.reset();
}

void Prompts::on_step(const StepView& step) {
  const std::int64_t id = step.id.value_or(0);
  const std::string question = step.waiting ? step.waiting->question.or_empty() : "";
  if (step.status == Status::kWaitingApproval && !question.empty()) {
    const std::vector<AskedInput> inputs = asked_inputs(step.waiting->inputs.or_empty());
    // A secret would be echoed here, so that is left to `flowctl approve`.
    if (std::ranges::none_of(inputs, &AskedInput::secret))
      approvals_.try_emplace(id, step.run_id, question, step.name, inputs);
  } else if (approvals_.erase(id) != 0 && asked_ == id) {
    asked_.reset();
    // Half an answer must not go to the next question, or to the shell.
    if (is_in_foreground(STDIN_FILENO)) ::tcflush(STDIN_FILENO, TCIFLUSH);
  }
  backoffs_.erase(id);
  const bool is_worth_a_key = step.next_attempt_at > wall_now() + kShortestBackoffWithKeys;
  if (offers_keys_ && step.status == Status::kRetrying && is_worth_a_key &&
      !step.attempts.empty()) {
    backoffs_[id] = {step.run_id, step.attempts.back().id};
  }
}

int Prompts::awaited() const {
  return (asked_ || key_mode_) && is_in_foreground(STDIN_FILENO) ? STDIN_FILENO : -1;
}

int Prompts::look_again_in_ms() const {
  return approvals_.empty() && backoffs_.empty() ? -1 : kForegroundLookMs;
}

void Prompts::attend() {
  if (look_again_in_ms() < 0 || !is_in_foreground(STDIN_FILENO)) return;
  if (std::exchange(run_has_news_, false) && asked_ && !screen_.is_mid_line())
    show_question(approvals_.at(*asked_));
  if (asked_) {
    read_answer();
  } else if (key_mode_) {
    read_key();
  }
  if (!approvals_.empty()) {
    if (!asked_) ask_approval();
  } else if (!backoffs_.empty()) {
    offer_keys();
  }
}

void Prompts::ask_approval() {
  key_mode_.reset();
  const auto& [id, approval] = *approvals_.begin();
  asked_ = id;
  // What was typed before the question is no answer to it.
  if (!approval.typed) ::tcflush(STDIN_FILENO, TCIFLUSH);
  show_question(approval);
}

void Prompts::show_question(const Approval& approval) {
  screen_.ask(printable(approval.typed
                            ? "  " + approval.inputs.at(approval.typed->size()).prompt() + ": "
                            : "Approve " + approval.step + "? [y/N] "));
}

void Prompts::read_answer() {
  const std::optional<std::string> line = read_typed();
  if (!line) return;
  const std::int64_t id = std::exchange(asked_, std::nullopt).value_or(0);
  if (line->ends_with('\n')) screen_.note_echoed_newline();
  if (line->empty()) {
    approvals_.erase(id);  // Ctrl-D leaves it to be answered from elsewhere.
    return;
  }
  Approval& approval = approvals_.at(id);
  const std::string text(absl::StripAsciiWhitespace(*line));
  const std::string word = absl::AsciiStrToLower(text);
  if (approval.typed) {
    approval.typed->push_back(text);
  } else if (word == "y" || word == "yes") {
    approval.typed.emplace();
  } else if (word.empty() || word == "n" || word == "no") {
    return decide(id, false);
  }
  if (approval.typed && approval.typed->size() == approval.inputs.size()) decide(id, true);
}

void Prompts::decide(std::int64_t id, bool approved) {
  Approval approval = approvals_.extract(id).mapped();
  Json body{{"question", approval.question}};
  if (!context_.client().is_remote()) body["by"] = local_user_name();
  const std::vector<std::string> typed =
      std::exchange(approval.typed, std::nullopt).value_or(std::vector<std::string>());
  for (std::size_t place = 0; place < typed.size(); ++place) {
    if (!typed[place].empty()) body["input_text"][approval.inputs[place].name] = typed[place];
  }
  if (!send(run_route(approval.run) + (approved ? "/approve" : "/reject"), body))
    approvals_[id] = std::move(approval);
}

void Prompts::offer_keys() {
  if (!key_mode_) {
    key_mode_.emplace(STDIN_FILENO, false);
    key_mode_->enter();
    // Likewise, a command that was typed ahead must not be taken for keys.
    ::tcflush(STDIN_FILENO, TCIFLUSH);
    screen_.say(context_.err().paint("    Press r to retry now, or q to give up", Colour::kDim));
  }
  key_mode_->enter();
}

void Prompts::read_key() {
  const std::optional<std::string> key = read_typed();
  if (key && key->empty()) return close();
  if (key != "r" && key != "q") return;
  key_mode_.reset();
  for (const auto& [id, backoff] : std::exchange(backoffs_, {})) {
    send(run_route(backoff.run) + "/end-backoff",
         {{"attempt", backoff.attempt}, {"give_up", key == "q"}});
  }
}

bool Prompts::send(const std::string& route, const Json& body) try {
  context_.send("POST", route + "?brief=true", body);
  return true;
} catch (const Error& error) {
  screen_.say(printable_lines(std::string("flowctl: ") + error.what()));
  return error.code() != "invalid_input";
}

void Prompts::close() {
  open_ = false;
  approvals_.clear();
  backoffs_.clear();
  asked_.reset();
  key_mode_.reset();
}

}  // namespace flow
