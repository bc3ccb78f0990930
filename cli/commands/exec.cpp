#include <absl/strings/str_split.h>
#include <unistd.h>

#include <sys/ioctl.h>
#include <algorithm>
#include <cctype>

#include "cli/attach/attached_command.hpp"
#include "cli/attach/launch.hpp"
#include "cli/attach/runner.hpp"
#include "cli/commands/limit_options.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/exec_definition.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

bool fits_exec_name(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
}

std::string exec_name(const Arguments& arguments, bool has_limits) {
  if (const auto name = arguments.find("--name")) {
    if (name->empty()) throw invalid("--name is empty: is its variable set?");
    return *name;
  }
  if (has_limits) throw invalid("a limit needs --name NAME: calls with the same name share it");
  const std::string& program = arguments.all("COMMAND").front();
  std::string name = program.substr(program.rfind('/') + 1, 64);
  std::ranges::replace_if(name, std::not_fn(fits_exec_name), '_');
  return name.empty() ? "command" : name;
}

Json exec_retry_policy(const Arguments& arguments) {
  Json retry{{"attempts", arguments.integer("--attempts", 1).value_or(1)}};
  if (!arguments.has("--backoff")) return retry;
  if (!arguments.has("--attempts")) throw invalid("--backoff needs --attempts N");
  const std::string list = arguments.text("--backoff");
  for (const auto delay : absl::StrSplit(list, ',')) {
    retry["backoff_seconds"].push_back(
        format_duration(duration_argument("--backoff", std::string(delay))));
  }
  return retry;
}

/// As `exec_definition` takes them.
Json exec_settings(const Arguments& arguments) {
  if (arguments.has("--window") && !arguments.has("--max-runs")) {
    throw invalid("--window needs --max-runs N");
  }
  Json settings{
      {"name", exec_name(arguments, !limits_from_options(arguments).empty())},
      {"retry", exec_retry_policy(arguments)},
      {"timeout_seconds", format_duration(arguments.duration("--timeout").value_or(Duration{}))}};
  if (const auto pool = arguments.find("--pool")) settings["pool"] = *pool;
  return settings;
}

/// A line of shell where a program should be. The program's name is stored in clear, and such a
/// line may hold a password.
bool is_shell_line(const std::string& program) {
  if (program.find_first_of("= \t\n") == std::string::npos) return false;
  if (program.contains('/')) return ::access(program.c_str(), F_OK) != 0;
  return !folder_holding(program, environment_text("PATH"));
}

void warn_of_unread_input(const Context& context) {
  int waiting = 0;
  if (::isatty(STDIN_FILENO) == 1 || ::ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting <= 0)
    return;
  context.note(
      "flowctl: a detached command has an empty stdin, so this input is not passed on. Use sh -c "
      "'COMMAND <FILE' to give it some, or </dev/null to silence this");
}

int exec_one_command(Context& context, const Arguments& arguments) {
  if (is_shell_line(arguments.all("COMMAND").front())) {
    constexpr int kExitNoSuchProgram = 127;
    static_cast<void>(context.report(
        invalid("no such program: no shell reads the command. Give its arguments as separate "
                "words, set variables before `flowctl`, or use sh -c '...'")));
    return kExitNoSuchProgram;
  }
  const Json settings = exec_settings(arguments);
  Caller caller = Caller::current();
  if (caller.directory.empty()) throw invalid("the current directory no longer exists");
  caller.command = arguments.all("COMMAND");
  Json body = new_run_body(context, arguments, caller);
  body["exec_limits"] = limits_from_options(arguments);
  AttachedCommand command{.several_attempts = arguments.integer("--attempts", 1) > 1,
                          .timeout = arguments.text("--timeout"),
                          .log_all = arguments.has("--log"),
                          .quiet = arguments.has("--quiet")};
  try {
    if (context.client().is_remote()) {
      command.lease = plan_lease(context, arguments, settings, caller, body);
      return exec_attached(context, command, "/v1/leases", std::move(body), std::move(caller));
    }
    if (arguments.has("--lease"))
      throw invalid("--lease needs --server: a local command has no lease");
    const std::string folder = caller.directory == "/" ? "" : caller.directory;
    body["files"].push_back(
        {{"path", folder + "/flowctl-exec"}, {"text", dump_json(exec_definition(settings))}});
    body["input"]["command"] = caller.command;
    if (arguments.has("--detach")) {
      warn_of_unread_input(context);
      return launch_detached(context, "/v1/runs", body);
    }
    command.log_all = command.log_all || arguments.has("--idempotency-key");
    return exec_attached(context, command, "/v1/runs", std::move(body), std::move(caller));
  } catch (const Error& error) {
    // The definition came from the options, so a place in its file would mean nothing.
    const std::vector<ProblemView> problems = view_of(error).problems;
    if (problems.empty()) throw;
    throw invalid(problems.front().message);
  }
}

std::vector<Option> exec_options() {
  std::vector<Option> options = limit_options();
  options.insert(
      options.begin(),
      {"--name", "NAME",
       "Calls with the same name share their limits, and are recorded as the flow exec:NAME"});
  options.insert(
      options.end(),
      {{"--pool", "NAME", "Hold a place in this pool while an attempt runs"},
       {"--timeout", "DURATION", "End an attempt and all its processes after this time"},
       {"--attempts", "N", "Try up to this many times (default: 1)"},
       {"--backoff", "D,D", "The delays between attempts; the last repeats (default: 30s,5m)"},
       {"--lease", "DURATION",
        "With --server, how long the server may be unreachable before the command is killed "
        "(default: 30s)"},
       {"--log", "", "Store stdout too, and what goes to a terminal"},
       {"--quiet", "", "Do not report waits and retries, and show only the last attempt's stderr",
        'q'}});
  return with_admission_options(std::move(options));
}

}  // namespace

Command exec_command() {
  return {
      .name = "exec",
      .summary = "Run one command with limits, a timeout or retries",
      .details =
          "The command runs as if you had started it yourself, with your terminal and environment. "
          "flowctl exits with its code, or 124 after a timeout, or 75 if a limit refused it. "
          "Limits are remembered with the --name until you change them, and --max-concurrent 0 by "
          "itself removes them all.\n"
          "stderr is stored for 'flowctl logs' unless it is a terminal. stdout is stored only if "
          "it goes to the same file or pipe. With several attempts, each one reads piped input "
          "from the start. If stdout has a file or pipe to itself, that gets only the last "
          "attempt's output. This input and output are kept in $TMPDIR meanwhile.\n"
          "If flowctl is killed, the command goes on and still counts against the limits, but is "
          "not tried again. With --detach, the daemon runs it, stdin is empty and stdout is "
          "stored.\n"
          "With --server, the command still runs here, and the server enforces the limits. If the "
          "server stays unreachable for longer than --lease, the command is killed before another "
          "can take its place, and flowctl exits 69. The command gets $FLOW_FENCE, a number that "
          "is higher for each new holder of the lock. The environment and the arguments are never "
          "sent to the server, and the output is sent only with --log.",
      .positionals = {{"COMMAND", "The program and its arguments; no shell reads them",
                       Count::kVerbatim, Complete::kProgram}},
      .options = exec_options(),
      .examples = {{"flowctl exec --name deploy --max-concurrent 1 --wait-for-slot -- ./deploy.sh",
                    "One at a time, in order of arrival"},
                   {"flowctl exec --timeout 2m --attempts 3 --backoff 5s -- ./fetch.sh > data.csv",
                    "The file gets only the last attempt's output"}},
      .handler = exec_one_command};
}

}  // namespace flow
