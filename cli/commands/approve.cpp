#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <array>

#include "cli/attach/prompts.hpp"
#include "cli/commands/input_options.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/text.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/answers.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

bool can_ask(const Context& context) {
  return !context.json() && ::isatty(STDIN_FILENO) == 1 && ::isatty(STDERR_FILENO) == 1;
}

std::string ask_line(const Context& context, const std::string& prompt) {
  context.err().write(printable(prompt));
  std::array<char, 4097> line{};
  if (::read(STDIN_FILENO, line.data(), line.size() - 1) <= 0)
    throw conflict("Nothing was answered");
  return std::string(absl::StripAsciiWhitespace(line.data()));
}

/// Only a person can say that the new question is the one that they mean.
void confirm_question(const Context& context, const std::string& verb, const Error& error) {
  const ErrorView asked = view_of(error);
  if (!can_ask(context)) {
    throw Error(error.kind(), error.code(),
                fmt::format("{}\nTo {} that: {} {} {} --question {}", error.what(), verb,
                            context.invocation(), verb, asked.run_id, asked.question),
                error.details());
  }
  context.note(error.what());
  const std::string answer =
      absl::AsciiStrToLower(ask_line(context, fmt::format("Do you {} this one? [y/N] ", verb)));
  if (answer != "y" && answer != "yes") throw conflict("Nothing was answered");
}

/// Asks for each input that was missing or wrong.
void mend_answer(const Context& context, const Error& error, Json& texts) {
  const std::vector<AskedInput> inputs =
      asked_inputs(RawJson::of(member(error.details(), "inputs")));
  const Json& problems = member(error.details(), "fields");
  if (!can_ask(context) || problems.empty()) throw Error(error);
  for (const auto& [name, problem] : problems.items()) {
    const auto input = std::ranges::find(inputs, name, &AskedInput::name);
    if (input == inputs.end()) throw Error(error);
    if (texts.contains(name)) context.note(fmt::format("{} {}", name, json_as_text(problem)));
    const std::string text = input->secret ? read_secret(context, input->prompt())
                                           : ask_line(context, input->prompt() + ": ");
    texts[name] = require_utf8(name, text);
    if (text.empty()) texts.erase(name);
  }
}

RawJson send_decision(Context& context, const std::string& run, const std::string& verb,
                      Json body) {
  const std::string route = run_route(run) + '/' + verb + '?' + context.brevity();
  while (true) {
    try {
      return context.send("POST", route, body);
    } catch (const Error& error) {
      if (error.code() == "confirm_question") {
        confirm_question(context, verb, error);
      } else if (error.code() == "invalid_input") {
        mend_answer(context, error, body["input_text"]);
      } else {
        throw;
      }
      body["question"] = view_of(error).question;
    }
  }
}

int decide_approval(Context& context, const Arguments& arguments, const std::string& verb,
                    const std::string& done) {
  Json body = input_members(arguments);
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
    "Each approval asks a question with its own id, which 'flowctl show' prints. Without "
    "--question or --step, this answers only a run's first question. If a later one is open, "
    "flowctl shows it and asks you to confirm. Without a terminal, it prints the exact command and "
    "exits 2.";

std::vector<Option> approval_options(std::vector<Option> own = {}) {
  own.append_range(
      std::vector<Option>{{"--comment", "TEXT", "A reason, which is stored with the decision", 'm'},
                          {"--question", "ID", "Answer only this question"},
                          {"--step", "STEP", "Answer only what this step asks"},
                          {"--by", "NAME", "Who decided (default: you)"}});
  return own;
}

}  // namespace

Command approve_command() {
  return {
      .name = "approve",
      .summary = "Let a run that waits for approval go on",
      .details = kWhichQuestion,
      .positionals = {run_positional()},
      .options = approval_options(
          {{.name = "--set",
            .value = "KEY=VALUE",
            .help = "One of the approval's inputs; a terminal is asked for those that are missing",
            .letter = 'i',
            .repeatable = true},
           {"--input", "JSON", "Its inputs as an object: JSON, @FILE, or @- for stdin"}}),
      .examples = {{"flowctl approve last -m 'Staging looks good'", ""},
                   {"flowctl approve last -i region=eu -i percent=10", ""}},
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
