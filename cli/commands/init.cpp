#include <fcntl.h>
#include <fmt/format.h>

#include <system_error>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/loader.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/source.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

constexpr std::string_view kStarterFlows =
    R"yaml(# `flowctl run NAME` runs a flow from here or any folder below. `man 5 flow` lists every key.

# Settings at the top hold for every flow. With one attempt, a failing test is not retried.
retry: {attempts: 1}

# A flow is a command, one step, or a list of steps. Commands run in this file's folder.
flows:
  lint: echo "Linting"

  build:
    run: echo "Building"

  test:
    description: Run the tests
    needs: [build]
    run: echo "Testing"

  # `flowctl run` alone runs this one. What it needs runs first, in parallel.
  default:
    needs: [lint, test]

  release:
    # A second run is refused while one is under way, with exit code 75.
    run_limits: {max_concurrent_runs: 1}
    needs: [lint, test]
    steps:
      - approval: {message: "Ship it?"}
      - run: echo "Shipping"
)yaml";

/// The same flows as JSON, which keeps neither the comments nor their order.
std::string starter_json() {
  SourceFile source(kStarterFlows, "flow.yaml", kInvalidDefinition);
  return dump_json(to_data(parse_yaml_syntax(source)), 2) + '\n';
}

int write_starter_flow(Context& context, const Arguments& arguments) {
  const std::string path = arguments.find("FILE").value_or("flow.yaml");
  const std::string text = path.ends_with(".json") || path.ends_with(".jsonc")
                               ? starter_json()
                               : std::string(kStarterFlows);
  try {
    write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0666).get(), text);
  } catch (const std::system_error& error) {
    throw invalid(fmt::format("Cannot write {}: {}. Name another file: flowctl init FILE", path,
                              error.code().message()));
  }
  const std::string file = arguments.has("FILE") ? ' ' + shell_quote(path) : "";
  context.result({{"file", path}, {"name", kDefaultFlow}},
                 printable(fmt::format("Wrote {}. Run it with: flowctl run{}", path, file)));
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write a small file of flows to start from",
          .details = "It overwrites nothing, and needs no daemon.",
          .positionals = {{.name = "FILE",
                           .help = "Where to write it (default: flow.yaml)",
                           .count = Count::kOptional,
                           .complete = Complete::kFile}},
          .examples = {{"flowctl init", "Then try: flowctl run test"}},
          .handler = write_starter_flow,
          .offline = true};
}

}  // namespace flow
