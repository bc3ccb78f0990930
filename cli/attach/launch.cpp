#include "cli/attach/launch.hpp"

#include <fcntl.h>
#include <poll.h>

#include <filesystem>

#include "cli/attach/follower.hpp"
#include "cli/attach/terminal_guard.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/dotenv.hpp"
#include "shared/flow/keys.hpp"
#include "shared/os/terminal_mode.hpp"

namespace flow {
namespace {

/// Says whom a run waits for, and leaves the stream as soon as it is admitted.
class AdmissionWatcher final : public StreamListener {
 public:
  struct Admitted : std::exception {
    explicit Admitted(std::string id) : run_id(std::move(id)) {}
    std::string run_id;
  };

  explicit AdmissionWatcher(const Context& context)
      : screen_(context.out(), context.err()),
        narrator_(screen_, context.err(), Voice::kDelays, context.invocation()) {}

  void on_event(const ProgressEvent& event) override {
    if (const auto* news = std::get_if<RunEvent>(&event)) throw Admitted(news->run.id);
    narrator_.on_event(event);
  }
  void on_output(std::int64_t /*attempt*/, bool /*is_stderr*/,
                 std::string_view /*bytes*/) override {}
  Interest interest() override { return {{{interrupts_.fd(), POLLIN}}}; }
  Next on_wake() override {
    interrupts_.acknowledge();
    return Interrupts::count() > 0 ? Next::kWithdraw : Next::kContinue;
  }

 private:
  Interrupts interrupts_;
  Screen screen_;
  Narrator narrator_;
};

RawJson await_admission(Context& context, const std::string& route, const Json& body) {
  try {
    AdmissionWatcher watcher(context);
    return context.client().stream(start_call(route, body), watcher);
  } catch (const AdmissionWatcher::Admitted& admitted) {
    return context.get(run_route(admitted.run_id) + '?' + context.brevity());
  }
}

/// They join the environment, so as to win over `dotenv`, and are also marked as from a file.
Caller with_env_files(Caller caller, const std::vector<std::string>& paths) {
  Variables read;
  for (const std::string& path : paths)
    read_dotenv_file(path, std::bind_front(&Caller::variable, &caller), read);
  for (const auto& [name, value] : read) {
    if (!caller.variable(name)) caller.environment.push_back((name + '=').append(value));
  }
  caller.defaults.insert(read.begin(), read.end());
  return caller;
}

/// Nothing where the daemon is to run the steps: it is far away, or the run is to outlive its
/// caller.
std::optional<Hosting> plan_hosting(Context& context, const Arguments& arguments) {
  const bool hosts = !context.client().is_remote() && !arguments.has("--idempotency-key");
  const int output = context.json() ? STDERR_FILENO : STDOUT_FILENO;
  const bool has_terminal = hosts && open_own_terminal();
  const bool shows_terminal =
      has_terminal && (::isatty(output) == 1 || ::isatty(STDERR_FILENO) == 1);
  if (arguments.has("--interactive") && !shows_terminal) {
    throw invalid(
        "--interactive needs a terminal, and does not go with --server or --idempotency-key");
  }
  if (!hosts) return std::nullopt;
  return Hosting{.stdio = {STDIN_FILENO, output, STDERR_FILENO},
                 .shares_group = has_terminal,
                 .interactive = arguments.has("--interactive"),
                 .announced = shows_terminal ? Announced::share() : nullptr};
}

int launch_attached(Context& context, const Arguments& arguments, const std::string& route,
                    const Json& body) {
  const Fd junit = arguments.has("--junit") ? open_report_file(arguments.text("--junit")) : Fd();
  JunitReport report;
  const std::optional<Hosting> hosting = plan_hosting(context, arguments);
  const TerminalGuard terminal;
  std::optional<Host> host;
  if (hosting) host.emplace(*hosting);
  Follower follower(context, arguments.has("--quiet") ? Voice::kQuiet : Voice::kFull,
                    host ? &*host : nullptr, junit ? &report : nullptr);
  WithJson<RunView> run;
  try {
    run = follower.follow(start_call(route, body, !junit && !context.json()));
  } catch (const Error& error) {
    if (junit) write_all(junit.get(), JunitReport::render_error(error.code(), error.what()));
    throw;
  }
  if (junit) write_all(junit.get(), report.render(run));
  if (context.json()) context.print_reply(run);
  const int code = exit_code_of_run(run);
  return code == 0 && follower.lost_output() ? kExitOutputLost : code;
}

}  // namespace

std::vector<Option> with_admission_options(std::vector<Option> own) {
  own.insert(own.end(),
             {{"--detach", "", "Print the run's id and return, leaving it to run", 'd'},
              {.name = "--wait-for-slot",
               .value = "DURATION",
               .help = "Wait in line instead of being refused by a run limit, for at most DURATION",
               .value_optional = true},
              {"--idempotency-key", "KEY",
               "If a run with this key started in the last 7 days, give its output and result "
               "instead of running again"}});
  return own;
}

std::vector<Option> with_run_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{"--no-retry", "", "Give each step one attempt"},
       {.name = "--env-file",
        .value = "FILE",
        .help = "Load variables from a dotenv file, unless they are already set; may be repeated",
        .repeatable = true,
        .complete = Complete::kFile},
       {.name = "--executor",
        .value = "KIND",
        .help = "Where to run steps that do not set an executor",
        .choices = {kExecutorNames.begin(), kExecutorNames.end()}},
       {"--interactive", "", "Give each step that runs alone the terminal as its stdin"},
       {"--quiet", "", "Show only the steps' output and any failure", 'q'},
       {.name = "--junit",
        .value = "FILE",
        .help = "Write a JUnit report, with a case for each step",
        .complete = Complete::kFile}});
  return with_admission_options(std::move(own));
}

Json new_run_body(Context& context, const Arguments& arguments, const Caller& caller) {
  Json body = Json::object();
  if (const auto wait = arguments.find("--wait-for-slot")) {
    if (wait->empty()) {
      body["wait_for_slot"] = true;
    } else {
      body["wait_for_slot"] = format_duration(duration_argument("--wait-for-slot", *wait));
    }
  }
  if (const auto key = arguments.find("--idempotency-key")) {
    if (key->empty()) throw invalid("--idempotency-key is empty: is its variable set?");
    body["idempotency_key"] = require_utf8("--idempotency-key", *key);
  }
  if (arguments.has("--no-retry")) body["no_retry"] = true;
  if (const auto executor = arguments.find("--executor")) body["executor"] = *executor;
  if (!context.client().is_remote()) {
    body["caller"] = to_base64(with_env_files(caller, arguments.all("--env-file")).encode());
  } else if (arguments.has("--env-file")) {
    throw invalid(
        "Variables are never sent to a --server: leave out --env-file, and use inputs or secrets");
  }
  return body;
}

int launch_detached(Context& context, const std::string& route, const Json& body) {
  const WithJson<RunView> run = body.contains("wait_for_slot")
                                    ? await_admission(context, route, body)
                                    : context.send("POST", route + '?' + context.brevity(), body);
  context.note_each(run.notices);
  if (run.status == Status::kQueued)
    context.note("flowctl: It waits for a slot: see '" + context.invocation() + " queue'");
  context.result(run, run.id);
  return 0;
}

int launch_run(Context& context, const Arguments& arguments, const std::string& route,
               const Json& body) {
  if (!arguments.has("--detach")) return launch_attached(context, arguments, route, body);
  if (arguments.has("--interactive"))
    throw invalid("--interactive needs a terminal: leave out --detach");
  if (arguments.has("--junit"))
    throw invalid("--junit must wait for the run to end: leave out --detach");
  return launch_detached(context, route, body);
}

}  // namespace flow
