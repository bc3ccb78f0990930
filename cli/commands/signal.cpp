#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/triggers.hpp"

namespace flow {
namespace {

/// "kept" reads as "it came early", which misleads where the run already waits, on another pair.
void explain_unmatched_pause(Context& context, const std::string& run_name) {
  RunView run;
  try {
    run = context.brief_run(run_name);
  } catch (const Error&) {
    return;  // The signal is sent, and a token that may signal need not read.
  }
  if (run.status != Status::kPaused) return;
  context.note("flowctl: the run is paused on another signal or correlation, or in a child. '" +
               context.invocation() + " show " + run.id + "' tells how to resume it");
}

int send_signal(Context& context, const Arguments& arguments) {
  if (arguments.has("--run") == arguments.has("--correlation")) {
    throw invalid("give either --run RUN or --correlation ID");
  }
  Json body{{"name", arguments.text("NAME")}};
  if (const auto run = arguments.find("--run")) body["run"] = context.run_to_change(*run);
  if (const auto correlation = arguments.find("--correlation")) body["correlation"] = *correlation;
  if (const auto id = arguments.find("--id")) body["id"] = *id;
  if (arguments.has("--payload")) body["payload"] = arguments.json("--payload");
  const WithJson<SignalReply> reply = context.send("POST", "/v1/signals", body);
  std::string line = R"({"matched": )" + std::to_string(reply.matched);
  const Json members = reply.parse();
  for (const auto& [key, value] : members.items()) {
    if (key != "matched") line += ", " + dump_json(key) + ": " + dump_json(value);
  }
  context.print(line + '}');
  if (arguments.has("--run") && reply.kept.or_empty()) {
    explain_unmatched_pause(context, arguments.text("--run"));
  }
  return 0;
}

}  // namespace

Command signal_command() {
  return {
      .name = "signal",
      .summary = "Resume the runs that are paused on a signal",
      .details =
          "It prints how many runs it matched. If a run is in progress but has not paused yet, the "
          "signal is kept for it.",
      .positionals = {{"NAME", "The value of 'signal' in the pause step"}},
      .options = {{.name = "--run",
                   .value = "RUN",
                   .help = "The run to resume, if its pause sets no correlation",
                   .complete = Complete::kRun},
                  {"--correlation", "ID", "Resume the runs whose pause has this correlation"},
                  {"--payload", "JSON", "The pause's output: JSON, @FILE, or @- for stdin"},
                  {"--id", "ID", "A second signal with this id is ignored"}},
      .examples = {{R"(flowctl signal job.done --correlation 42 --payload '{"ok": true}')", ""}},
      .handler = send_signal};
}

}  // namespace flow
