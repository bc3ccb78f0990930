#include <fmt/format.h>

#include "cli/commands/flow_files.hpp"
#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/cron.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/loader.hpp"
#include "shared/testing/test_file.hpp"

namespace flow {
namespace {

void validate_tests(Context& context, const std::string& path, Json& checked) {
  const std::size_t cases = load_test_file(path).cases.size();
  checked.push_back({{"file", path}, {"valid", true}, {"cases", cases}});
  if (context.json()) return;
  context.print(
      printable(fmt::format("{}: ok, {} test case{}", path, cases, cases == 1 ? "" : "s")));
}

std::vector<std::string> notices_about(const Flow& flow) {
  std::vector<std::string> notices;
  if (!flow.scratch_notice.empty()) notices.push_back(flow.scratch_notice);
  for (const Json& trigger : flow.triggers ? *flow.triggers : Json::array()) {
    if (!trigger.contains("cron")) continue;
    if (auto notice = either_day_notice(member_text(trigger, "cron")))
      notices.push_back(std::move(*notice));
  }
  return notices;
}

void validate_file(Context& context, const FlowAddress& address, Json& checked) {
  if (holds_tests(address.path)) return validate_tests(context, address.path, checked);
  for (const FlowPtr& flow : flows_at(address, load_flow_files(address.path).front())) {
    const std::size_t steps = flow->all_steps.size();
    const std::vector<std::string> notices = notices_about(*flow);
    checked.push_back({{"file", address.path},
                       {"name", flow->name},
                       {"valid", true},
                       {"steps", steps},
                       {"notices", notices}});
    if (context.json()) continue;
    context.print(printable(fmt::format("{}: ok, the flow '{}' with {} step{}", address.path,
                                        flow->name, steps, steps == 1 ? "" : "s")));
    context.note_each(notices);
  }
}

int validate_flows(Context& context, const Arguments& arguments) {
  DefinitionErrors errors;
  Json checked = Json::array();
  for (const FlowAddress& address : file_arguments(arguments.all("FILE"))) {
    try {
      validate_file(context, address, checked);
    } catch (const Error& error) {
      if (error.code() != kInvalidDefinition) throw;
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
                           .help = "A flow's file (default: the nearest flow.yaml)",
                           .count = Count::kAny,
                           .complete = Complete::kFile}},
          .examples = {{"flowctl validate flows/*.yaml", "Exits 2 if any has a problem"}},
          .handler = validate_flows,
          .offline = true};
}

}  // namespace flow
