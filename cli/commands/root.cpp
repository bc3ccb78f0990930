#include <algorithm>
#include <array>
#include <span>

#include "cli/framework/command.hpp"

namespace flow {

#define FLOW_COMMAND(describe) Command describe();
#include "cli/commands/list.def"
#undef FLOW_COMMAND

namespace {

struct ListedCommand {
  std::string_view function;
  Command (*describe)();
};

constexpr std::array kCommands{
#define FLOW_COMMAND(describe) ListedCommand{#describe, describe},
#include "cli/commands/list.def"
#undef FLOW_COMMAND
};

}  // namespace

Command root_command(std::string_view first_word) {
  Command root{
      .name = "flowctl",
      .summary = "Run commands and workflows durably, within limits",
      .details =
          "A flow is a YAML file with a list of steps, and a run is one execution of it. The "
          "daemon flowd stores runs and enforces their limits, and flowctl starts it when needed. "
          "Use 'flowctl COMMAND --help' for more about a command, and 'man 5 flow' for the file "
          "format.",
      .options = {{"--json", "", "Print one JSON value on stdout, and nothing else"},
                  {"--org", "ORG", "The organization to act as (default: $FLOW_ORG, or 'default')"},
                  {"--project", "PROJECT",
                   "The project to use, if several have a flow with the same name"},
                  {"--server", "URL",
                   "Use a remote daemon, with $FLOW_TOKEN (default: $FLOW_SERVER)"},
                  {"--help", "", "Show this help", 'h'},
                  {"--version", "", "Show flowctl's version"}},
      .examples = {{"flowctl init && flowctl run", "Write a first flow and run it"},
                   {"flowctl exec --name deploy --max-concurrent 1 -- ./deploy.sh",
                    "Run a command unless it is running already"}}};
  const auto named =
      std::ranges::find(kCommands, std::string(first_word) + "_command", &ListedCommand::function);
  for (const ListedCommand& command :
       named != kCommands.end() ? std::span(named, 1) : std::span(kCommands)) {
    root.subcommands.push_back(command.describe());
  }
  return root;
}

}  // namespace flow
