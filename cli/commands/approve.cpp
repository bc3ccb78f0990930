#include <pwd.h>
#include <unistd.h>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// Containers and some crons set no $USER.
std::string local_user_name() {
  if (std::string user = environment_text("USER"); !user.empty()) return user;
  const passwd* account = ::getpwuid(::getuid());
  return account != nullptr ? account->pw_name : "uid " + std::to_string(::getuid());
}

int decide_approval(Context& context, const Arguments& arguments, const std::string& verb,
                    const std::string& done) {
  Json body = Json::object();
  if (const auto step = arguments.find("--step")) body["step"] = *step;
  if (const auto comment = arguments.find("--comment")) body["comment"] = *comment;
  const std::string by =
      arguments.find("--by").value_or(context.client().is_remote() ? "" : local_user_name());
  if (!by.empty()) body["by"] = by;
  const Json run = context.send(
      "POST", run_route(arguments.text("RUN")) + '/' + verb + '?' + context.brevity(), body);
  context.result(run, done + " run " + member_text(run, "id") + " of " + member_text(run, "flow"));
  return 0;
}

std::vector<Option> approval_options() {
  return {{"--comment", "TEXT", "Why; it is kept with the decision", 'm'},
          {"--step", "STEP", "Which approval, where several wait"},
          {"--by", "NAME", "Who decided (default: you)"}};
}

}  // namespace

Command approve_command() {
  return {.name = "approve",
          .summary = "Let a run that waits for approval go on",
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
          .positionals = {run_positional()},
          .options = approval_options(),
          .examples = {{"flowctl reject last -m 'Not on a Friday'", ""}},
          .handler = [](Context& context, const Arguments& arguments) {
            return decide_approval(context, arguments, "reject", "Rejected");
          }};
}

}  // namespace flow
