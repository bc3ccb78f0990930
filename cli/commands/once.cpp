#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "cli/attach/own_command.hpp"
#include "cli/client/interrupts.hpp"
#include "cli/framework/context.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/program.hpp"
#include "shared/os/signals.hpp"
#include "shared/protocol/checkpoint.hpp"
#include "shared/protocol/home.hpp"
#include "shared/supervisor/attempt.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

/// The ids of the checkpoints whose commands this process is part of.
constexpr const char* kOpenCheckpointsVariable = "FLOW_ONCE";

/// Lets one caller at a time run a checkpoint's command. The kernel frees it after any crash.
class CheckpointLock {
 public:
  CheckpointLock(const Context& context, const std::string& key, const std::string& id) {
    const std::string folder = Home::locate().file("checkpoints");
    make_private_folder(folder);
    path_ = folder + '/' + id;
    // Each holder deletes the file, so one that was waited for may no longer be the one.
    for (bool told = false; !is_in_place();) {
      file_ = open_file(path_, O_RDWR | O_CREAT);
      if (::flock(file_.get(), LOCK_EX | LOCK_NB) == 0) continue;
      if (context.err().interactive && !std::exchange(told, true)) {
        context.note(fmt::format("flowctl: Waiting for another caller of '{}'", key));
      }
      if (TEMP_FAILURE_RETRY(::flock(file_.get(), LOCK_EX)) != 0) throw_errno(path_);
    }
  }
  CheckpointLock(const CheckpointLock&) = delete;
  CheckpointLock& operator=(const CheckpointLock&) = delete;
  ~CheckpointLock() { ::unlink(path_.c_str()); }

  [[nodiscard]] const Fd& file() const { return file_; }

 private:
  [[nodiscard]] bool is_in_place() const {
    struct stat status{};
    return ::fstat(file_.get(), &status) == 0 && status.st_nlink > 0;
  }

  std::string path_;
  Fd file_;
};

Call checkpoint_call(const Arguments& arguments, const std::string& method) {
  const std::string key = require_utf8("KEY", arguments.text("KEY"));
  if (key.empty()) throw invalid("KEY is empty: is its variable set?");
  if (key.size() > kMaxCheckpointKeyBytes) {
    throw invalid(
        fmt::format("KEY has at most {} bytes: use a hash of it", kMaxCheckpointKeyBytes));
  }
  Call call{.method = method, .target = "/v1/checkpoints/" + url_escape(key)};
  call.query = {{"folder", current_folder()},
                {"command", to_hex(digest(WireWriter().list(arguments.all("COMMAND")).take()))}};
  if (const auto lifetime = arguments.duration("--for")) {
    if (*lifetime == Duration::zero()) throw invalid("--for needs a time above 0, such as 1h");
    call.query.emplace_back("for", format_duration(*lifetime));
  }
  return call;
}

int report_checkpoint(const Context& context, const Arguments& arguments, bool repeated, int code) {
  if (context.json()) {
    context.print_json(
        {{"key", arguments.text("KEY")}, {"repeated", repeated}, {"exit_code", code}});
  }
  return code;
}

int repeat_checkpoint(const Context& context, const Arguments& arguments,
                      const CheckpointState& state) {
  (context.json() ? context.err() : context.out()).write(from_base64(*state.stdout_base64).value());
  return report_checkpoint(context, arguments, true, 0);
}

int keep_success(Context& context, const Arguments& arguments, OwnCommandEnd end) {
  if (end.output) {
    Call call = checkpoint_call(arguments, "PUT");
    call.body = std::move(*end.output);
    context.client().call(call);
  } else {
    context.note(fmt::format(
        "flowctl: The checkpoint '{}' was not stored, so its command will run again: that wrote "
        "more than {} MiB to stdout. Send it to a file instead, as with sh -c 'COMMAND >FILE'",
        arguments.text("KEY"), kMaxCheckpointOutputBytes >> 20));
  }
  if (end.output_error == 0 || end.output_error == EPIPE) return 0;
  context.note("flowctl: Cannot write to stdout: " +
               std::generic_category().message(end.output_error));
  return kExitOutputLost;
}

int run_checkpoint(Context& context, const Arguments& arguments, const std::string& id) {
  const std::string open = environment_text(kOpenCheckpointsVariable);
  if (open.contains(id)) {
    throw invalid(
        fmt::format("the command of the checkpoint '{}' has called it again, and would "
                    "wait for itself: use another key inside it",
                    arguments.text("KEY")));
  }
  const CheckpointLock lock(context, arguments.text("KEY"), id);
  const auto state = context.client().call(checkpoint_call(arguments, "GET")).as<CheckpointState>();
  if (state.stdout_base64) return repeat_checkpoint(context, arguments, state);
  OwnCommandEnd end = run_own_command(
      {.arguments = arguments.all("COMMAND"),
       .more_environment = {fmt::format("{}={} {}", kOpenCheckpointsVariable, id, open)},
       .output = context.json() ? STDERR_FILENO : STDOUT_FILENO,
       .most_kept_bytes = kMaxCheckpointOutputBytes},
      lock.file());
  if (!end.result.detail.empty()) context.note("flowctl: " + end.result.detail);
  int code =
      exit_code_of(end.result).value_or(Interrupts::count() > 0 ? kExitCancelled : kExitFailed);
  // A command may answer TERM by stopping half-way with exit code 0.
  if (code == 0)
    code =
        Interrupts::count() > 0 ? kExitCancelled : keep_success(context, arguments, std::move(end));
  return report_checkpoint(context, arguments, false, code);
}

int forget_once(Context& context, const Arguments& arguments) {
  if (arguments.has("COMMAND") || arguments.has("--for"))
    throw invalid("--forget takes only a KEY");
  const auto reply = context.client().call(checkpoint_call(arguments, "DELETE"));
  if (context.json()) context.print_reply(reply);
  if (!reply.as<ForgottenCheckpoint>().deleted) {
    context.note(fmt::format("flowctl: There was no checkpoint '{}' here", arguments.text("KEY")));
  }
  return 0;
}

int run_once(Context& context, const Arguments& arguments) {
  if (context.client().is_remote()) {
    throw invalid("checkpoints are kept on this machine: pass --server= to use its daemon");
  }
  if (arguments.has("--forget")) return forget_once(context, arguments);
  if (!arguments.has("COMMAND"))
    throw invalid("there is no command: flowctl once KEY -- COMMAND...");
  const auto state = context.client().call(checkpoint_call(arguments, "GET")).as<CheckpointState>();
  if (state.stdout_base64) return repeat_checkpoint(context, arguments, state);
  const int code = run_checkpoint(context, arguments, state.id);
  // A shell stops its script or loop only for a child that Ctrl-C has killed.
  if (code == kExitCancelled && Interrupts::latest() == SIGINT) succumb_to(SIGINT);
  return code;
}

}  // namespace

Command once_command() {
  return {.name = "once",
          .summary = "Run a script's command unless it has succeeded before",
          .details =
              "A checkpoint for shell scripts. If the command succeeds, its stdout is stored under "
              "KEY, and later calls print that and exit 0 without running it. After a failure, a "
              "cancel or a crash, the next call runs it again. If several calls come at the same "
              "time, only one runs it.\n"
              "Inside a step or an exec, a key is shared by that step's attempts and by retries of "
              "that run. Elsewhere it is shared by all calls from the same git checkout or folder, "
              "and lasts 7 days.\n"
              "It exits with the command's code, or 2 if the key was stored by another command.",
          .positionals = {{"KEY", "The checkpoint's name"},
                          {"COMMAND", "The program and its arguments; no shell reads them",
                           Count::kAfterDashes, Complete::kProgram}},
          .options = {{"--for", "DURATION",
                       "Outside a run, how long to remember a success (default: 7d)"},
                      {"--forget", "", "Drop the checkpoint, so that its command runs again"}},
          .examples = {{"id=$(flowctl once upload -- ./upload.sh big.tar)",
                        "A repeat gives the same id, and uploads nothing"},
                       {"flowctl exec --attempts 3 -- ./long.sh",
                        "Each attempt skips the checkpoints that the script has passed"},
                       {"flowctl once --forget upload", ""}},
          .handler = run_once};
}

}  // namespace flow
