#include <filesystem>
#include <set>
#include "cli/commands/flow_files.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/testing/test_file.hpp"

namespace flow {
namespace {

void print_applied(const Context& context, const AppliedFlow& applied) {
  const std::string flow = flow_at(applied.name, applied.version);
  context.print(printable(applied.changed ? "Applied " + flow : flow + " is unchanged"));
  const std::string pins = describe_pins(applied.pinned, applied.name, context.invocation());
  if (!pins.empty()) context.print(printable(pins));
  for (const TriggerView& trigger : applied.triggers) {
    context.print(announce_trigger(trigger));
  }
}

/// By way of $PWD, so that a link such as `current` is followed anew at each run. Where a `..`
/// would then lead to other files, the real path stands.
std::vector<FlowFile> files_as_reached(const std::string& path) {
  std::vector<FlowFile> real = load_flow_files(path);
  const std::filesystem::path reached =
      (std::filesystem::path(environment_text("PWD")) / path).lexically_normal();
  const auto is_same_file = [](const FlowFile& one, const FlowFile& other) {
    std::error_code absent;
    return std::filesystem::equivalent(one.path, other.path, absent);
  };
  if (reached == real.front().path || !reached.is_absolute() ||
      !is_same_file(real.front(), {.path = reached})) {
    return real;
  }
  try {
    std::vector<FlowFile> linked = load_flow_files(reached);
    return std::ranges::equal(real, linked, is_same_file) ? linked : real;
  } catch (const Error&) {
    return real;
  }
}

int apply_flows(Context& context, const Arguments& arguments) {
  // Every file is checked before any is stored.
  std::vector<ApplyRequest> bodies;
  for (const FlowAddress& address : file_arguments(arguments.all("FILE"))) {
    if (holds_tests(address.path)) continue;  // As *.yaml gives them too.
    const std::vector<FlowFile> files = files_as_reached(address.path);
    for (const FlowPtr& flow : flows_at(address, files.front())) {
      bodies.push_back({files_to_send(files, flow->name), arguments.has("--force")});
    }
  }
  if (bodies.empty()) throw invalid("a test file cannot be applied: name the flow beside it");
  std::set<std::string> noted;
  std::vector<RawJson> results;
  for (ApplyRequest& body : bodies) {
    if (!context.client().is_remote()) {
      body.caller = to_base64(Caller::current().baseline().encode());
    }
    try {
      results.push_back(context.send("POST", "/v1/flows", body));
    } catch (const Error& error) {
      if (results.empty() || !context.json()) throw;
      // Those already applied may hold a hook's secret, which is shown only once.
      Json details = error.details();
      details["applied"] = to_raw_json(results).parse();
      throw Error(error.kind(), error.code(), error.what(), details);
    }
    auto applied = results.back().as<AppliedFlow>();
    if (!context.json()) print_applied(context, applied);
    std::erase_if(applied.notices,
                  [&](const std::string& notice) { return !noted.insert(notice).second; });
    context.note_each(applied.notices);
  }
  if (context.json()) context.print_replies(results);
  return 0;
}

}  // namespace

Command apply_command() {
  return {.name = "apply",
          .summary = "Store flows as their current versions, with their triggers",
          .details =
              "The current version is the one that triggers, the API and 'flowctl run NAME' start. "
              "A flow gets a new version number only if it has changed. Runs that a trigger or the "
              "API starts get PATH, HOME, USER, LANG and TZ as they are now.",
          .positionals =
              {{"FILE",
                "A flow's file, or FILE#NAME for one of its flows (default: the nearest flow.yaml)",
                Count::kAny, Complete::kFile}},
          .options = {{"--force", "",
                       "Take over a name that was applied from another file, or rename a flow "
                       "while changing it"}},
          .examples = {{"flowctl apply flows/*.yaml", ""}},
          .handler = apply_flows};
}

}  // namespace flow
