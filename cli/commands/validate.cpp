#include <fmt/format.h>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/loader.hpp"

namespace flow {
namespace {

int validate_flows(Context& context, const Arguments& arguments) {
  DefinitionErrors errors;
  Json checked = Json::array();
  for (const std::string& path : arguments.all("FILE")) {
    try {
      const std::vector<FlowFile> files = load_flow_files(path);
      const Flow& flow = *files.front().flow;
      const std::size_t steps = flow.all_steps.size();
      checked.push_back({{"file", path}, {"name", flow.name}, {"valid", true}, {"steps", steps}});
      if (context.json()) continue;
      context.print(printable(fmt::format("{}: ok, the flow '{}' with {} step{}", path, flow.name,
                                          steps, steps == 1 ? "" : "s")));
    } catch (const Error& error) {
      errors.add(error);
    }
  }
  errors.throw_any();
  if (context.json()) context.print_json(checked);
  return 0;
}

}  // namespace

Command validate_command() {
  return {.name = "validate",
          .summary = "Check flow files without running them",
          .details =
              "Checks each file and the child files that it names, and reports every "
              "problem with its line, column and likely fix. It needs no daemon.",
          .positionals = {{.name = "FILE",
                           .help = "A flow in YAML or JSON",
                           .count = Count::kOneOrMore,
                           .complete = Complete::kFile}},
          .examples = {{"flowctl validate flows/*.yaml", "Exits 2 if any has a problem"}},
          .handler = validate_flows,
          .offline = true};
}

}  // namespace flow
