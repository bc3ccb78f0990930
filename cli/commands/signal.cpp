#include "cli/framework/context.hpp"
#include "shared/json.hpp"

namespace flow {
namespace {

int send_signal(Context& context, const Arguments& arguments) {
  if (arguments.has("--run") == arguments.has("--correlation")) {
    throw invalid("give either --run RUN or --correlation ID");
  }
  Json body{{"name", arguments.text("NAME")}};
  if (const auto run = arguments.find("--run")) body["run"] = *run;
  if (const auto correlation = arguments.find("--correlation")) body["correlation"] = *correlation;
  if (const auto id = arguments.find("--id")) body["id"] = *id;
  if (arguments.has("--payload")) body["payload"] = arguments.json("--payload");
  const Json reply = context.send("POST", "/v1/signals", body);
  std::string line = R"({"matched": )" + member_text(reply, "matched");
  for (const auto& [key, value] : reply.items()) {
    if (key != "matched") line += ", " + dump_json(key) + ": " + dump_json(value);
  }
  context.print(line + '}');
  return 0;
}

}  // namespace

Command signal_command() {
  return {
      .name = "signal",
      .summary = "Resume the runs that are paused on a signal",
      .details =
          "It prints how many runs it matched. A signal that comes early is kept for the runs "
          "that are in flight when it is sent.",
      .positionals = {{"NAME", "The signal that the pause names"}},
      .options = {{.name = "--run",
                   .value = "RUN",
                   .help = "The run, for a pause with no correlation of its own",
                   .complete = Complete::kRun},
                  {"--correlation", "ID", "The pause's correlation"},
                  {"--payload", "JSON", "The pause's output: JSON, @FILE, or @- for stdin"},
                  {"--id", "ID", "A second signal with this id is ignored"}},
      .examples = {{R"(flowctl signal job.done --correlation 42 --payload '{"ok": true}')", ""}},
      .handler = send_signal};
}

}  // namespace flow
