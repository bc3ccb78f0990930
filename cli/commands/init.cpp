#include <fcntl.h>
#include <fmt/format.h>

#include <system_error>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/export.hpp"
#include "shared/flow/loader.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/caller.hpp"

namespace flow {
namespace {

constexpr std::string_view kStarterFlow = R"yaml(description: Greets someone

# Set with -i who=Ada. Commands read it as $INPUT_WHO.
inputs:
  who: {type: string, default: world}

# A run that would pass a limit is refused, with exit code 75.
run_limits:
  max_concurrent_runs: 1
  # max_runs_per_window: 20
  # window_seconds: 1h
  # cooldown_seconds: 30s

# Each attempt has a deadline, and a step that fails is tried again.
step_timeout_seconds: 15m
retry: {attempts: 3, backoff_seconds: [1s, 5s]}

# Steps run in order, in this file's directory. `man 5 flow` lists every key.
steps:
  - name: greet
    run: |
      echo "Hello, $INPUT_WHO"
      echo "day=$(date +%A)" >> "$FLOW_OUTPUT"

  - name: report
    # Values reach a command through env, and never as part of its text.
    env: {DAY: "${{ steps.greet.output.day }}"}
    run: echo "Have a good $DAY"
)yaml";

int write_starter_flow(Context& context, const Arguments& arguments) {
  const std::string path = arguments.find("FILE").value_or("flow.yaml");
  // A name is the flow's identity in the whole home, so every project's cannot be "flow".
  const std::string namesake = arguments.has("FILE") ? path : Caller::current().directory + ".yaml";
  const FlowPtr flow = load_flow(kStarterFlow, namesake);
  const std::string text = path.ends_with(".json") || path.ends_with(".jsonc")
                               ? dump_json(Json::parse(flow->canonical), 2) + '\n'
                               : to_yaml({{"name", flow->name}}).append(kStarterFlow);
  try {
    write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0666).get(), text);
  } catch (const std::system_error& error) {
    throw invalid(fmt::format("Cannot write {}: {}. Name another file: flowctl init FILE", path,
                              error.code().message()));
  }
  context.result(
      {{"file", path}, {"name", flow->name}},
      printable(fmt::format("Wrote {}. Run it with: flowctl run {}", path, shell_quote(path))));
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write a small flow to start from",
          .details =
              "It overwrites nothing, and needs no daemon. The flow is named after FILE, "
              "or without one after the directory.",
          .positionals = {{.name = "FILE",
                           .help = "Where to write it (default: flow.yaml)",
                           .count = Count::kOptional,
                           .complete = Complete::kFile}},
          .examples = {{"flowctl init deploy.yaml", "A flow named deploy"}},
          .handler = write_starter_flow,
          .offline = true};
}

}  // namespace flow
