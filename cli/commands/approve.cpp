#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <unistd.h>
#include <array>

#include "cli/attach/prompts.hpp"
#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

/// Only a person can say that the new question is the one that they mean.
bool confirms(const Context& context, const std::string& verb, const Error& error) {
  if (context.json() || ::isatty(STDIN_FILENO) == 0 || ::isatty(STDERR_FILENO) == 0) return false;
  context.note(error.what());
  context.err().write(fmt::format("Do you {} this one? [y/N] ", verb));
  std::array<char, 64> line{};
  const ssize_t count = ::read(STDIN_FILENO, line.data(), line.size() - 1);
  const std::string answer = absl::AsciiStrToLower(absl::StripAsciiWhitespace(line.data()));
  if (count > 0 && (answer == "y" || answer == "yes")) return true;
  throw conflict("Nothing was answered");
}

RawJson send_decision(Context& context, const std::string& run, const std::string& verb,
                      Json body) {
  const std::string route = run_route(run) + '/' + verb + '?' + context.brevity();
  try {
    return context.send("POST", route, body);
  } catch (const Error& error) {
    if (error.code() != "confirm_question") throw;
    const ErrorView asked = view_of(error);
    if (!confirms(context, verb, error)) {
      throw Error(error.kind(), error.code(),
                  fmt::format("{}\nTo {} that: {} {} {} --question {}", error.what(), verb,
                              context.invocation(), verb, asked.run_id, asked.question),
                  error.details());
    }
    body["question"] = asked.question;
    return context.send("POST", route, body);
  }
}

int decide_approval(Context& context, const Arguments& arguments, const std::string& verb,
                    const std::string& done) {
  Json body = Json::object();
  for (const std::string key : {"step", "question", "comment"}) {
    if (const auto value = arguments.find("--" + key)) body[key] = *value;
  }
  const std::string by =
      arguments.find("--by").value_or(context.client().is_remote() ? "" : local_user_name());
  if (!by.empty()) body["by"] = by;

  const WithJson<RunView> run =
      send_decision(context, context.run_to_change(arguments.text("RUN")), verb, std::move(body));
  const QuestionView& answered = run.answered.or_empty();
  context.result(run,
                 fmt::format("{} run {} of {}, step {}{}", done, run.id, run.flow, answered.step,
                             answered.message.empty() ? "" : ": " + answered.message));
  return 0;
}

constexpr std::string_view kWhichQuestion =
    "Each wait has its own id, which 'flowctl show' prints. Without --question or --step, only a "
    "run's first "
    "question is answered. For a later one, a terminal is shown the question and asked; anything "
    "else gets exit "
    "code 2 and the exact command.";

std::vector<Option> approval_options() {
  return {{"--comment", "TEXT", "Why; it is kept with the decision", 'm'},
          {"--question", "ID", "Answer only this question"},
          {"--step", "STEP", "Answer only what this step asks"},
          {"--by", "NAME", "Who decided (default: you)"}};
}

}  // namespace

Command approve_command() {
  return {.name = "approve",
          .summary = "Let a run that waits for approval go on",
          .details = kWhichQuestion,
          .positionals = {run_positional()},
          .options = approval_options(),
          .examples = {{"flowctl approve last -m 'Staging looks good'", ""}},
          .handler = [](Context& context, const Arguments& arguments) {
            return decide_approval(context, arguments, "approve", "Approved");
          }};
}

Command reject_command() {
  return {.name = "reject",
          .summary = "Fail a step that waits for approval",
          .details = kWhichQuestion,
          .positionals = {run_positional()},
          .options = approval_options(),
          .examples = {{"flowctl reject last -m 'Not on a Friday'", ""}},
          .handler = [](Context& context, const Arguments& arguments) {
            return decide_approval(context, arguments, "reject", "Rejected");
          }};
}

}  // namespace flow
