
#include <fmt/format.h>
#include <filesystem>
#include "cli/attach/launch.hpp"
#include "cli/commands/flow_files.hpp"
#include "cli/commands/input_options.hpp"
#include "cli/render/plan_text.hpp"
#include "cli/render/table.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/graph.hpp"
#include "shared/flow/loader.hpp"
#include "shared/protocol/error_view.hpp"
#include "shared/protocol/plan.hpp"

namespace flow {
namespace {

Json run_request(Context& context, const Arguments& arguments) {
  Json body = new_run_body(context, arguments, Caller::current());
  body.update(input_members(arguments));
  for (const std::string& word : arguments.all("ARGUMENT"))
    body["arguments"].push_back(require_utf8("An argument", word));
  if (arguments.has("--only")) body["only"] = arguments.all("--only");
  if (const auto from = arguments.find("--from")) body["from"] = *from;
  if (arguments.has("--force")) body["force"] = true;
  return body;
}

/// A typing slip is more likely than a flow that the daemon lacks.
std::string hint_from_project_file(const std::string& name) {
  const auto path = project_file_here();
  const FlowFile file = path ? load_flow_files(*path).front() : FlowFile();
  return file.is_list ? file.why_not_found(name) + ". No stored flow has that name either" : "";
}

int run_or_plan(Context& context, const Arguments& arguments, Json& body) {
  if (!arguments.has("--dry-run")) return launch_run(context, arguments, "/v1/runs", body);
  body["dry_run"] = true;
  const WithJson<RunPlan> plan = context.send("POST", "/v1/runs", body);
  context.note_each(plan.notices);
  context.json() ? context.print_reply(plan)
                 : context.out().write(render_plan(plan, context.out()));
  return plan.admission == "refused" ? kExitRefused : 0;
}

/// The daemon knows what is applied, and decides between that and the caller's own file.
int run_by_name(Context& context, const Arguments& arguments, Json body) {
  const std::string target = arguments.text("FLOW");
  const FlowVersion flow = flow_version_argument(target);
  body["flow"] = flow.name;
  if (flow.version) body["version"] = *flow.version;
  if (context.project()) body["project"] = *context.project();
  if (context.client().is_remote()) body["applied_only"] = true;

  std::optional<Error> unloadable;
  const bool may_be_file = !flow.version && !context.project() && !context.client().is_remote();
  try {
    if (const auto own = may_be_file ? own_flow_named(flow.name) : std::nullopt)
      body["files"] = files_to_send(*own);
  } catch (const Error& error) {
    unloadable = error;  // It may be another tool's, beside an applied flow.
  }
  try {
    return run_or_plan(context, arguments, body);
  } catch (const Error& error) {
    const bool unknown = error.kind() == ErrorKind::kNotFound && !body.contains("files");
    if (unloadable && (unknown || error.code() == "not_applied")) throw Error(*unloadable);
    if (std::error_code absent; unknown && std::filesystem::is_regular_file(target, absent)) {
      throw not_found(error.what() + ("\nTo run the file of that name, write ./" + target));
    }
    if (unknown && may_be_file) {
      if (const auto hint = hint_from_project_file(flow.name); !hint.empty()) throw not_found(hint);
    }
    if (error.code() != "not_applied") throw;
    body["files"] = files_to_send(load_flow_files(view_of(error).file), flow.name);
  }
  return run_or_plan(context, arguments, body);
}

/// Not a success, or a script that meant to run something would pass having run nothing.
int list_flows_of(Context& context, const FlowFile& file) {
  if (context.json()) throw invalid(file.why_not_found(""));
  Table table({"FLOW", "DOES"});
  for (const FlowPtr& flow : file.flows) table.add({flow->name, summary_of(*flow)});
  context.out().write(table.render(context.out()));
  context.note(fmt::format("name one of these, as in: flowctl run {}",
                           shell_quote(file.flows.front()->name)));
  return kExitUsage;
}

int run_flow(Context& context, const Arguments& arguments) {
  Json body = run_request(context, arguments);
  const auto target = arguments.find("FLOW");
  if (target && !names_flow_file(*target)) return run_by_name(context, arguments, std::move(body));
  const FlowAddress address = file_argument(target);
  const std::vector<FlowFile> files = load_flow_files(address.path);
  if (address.name.empty() && !files.front().find("")) return list_flows_of(context, files.front());
  body["files"] = files_to_send(files, files.front().get(address.name)->name);
  return run_or_plan(context, arguments, body);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Run a flow and wait for it",
      .details =
          "The steps' output goes to flowctl's stdout and stderr. Steps that run in parallel get "
          "their name before each line. Progress goes to stderr. Ctrl-C cancels the run and waits "
          "for its clean-up, and a second Ctrl-C stops that too.\n"
          "Steps run as if you had started them yourself, and one that runs alone can use your "
          "terminal. If flowctl is killed, the run is cancelled, unless it has --detach or "
          "--idempotency-key.\n"
          "It exits 0 if the run succeeded, 1 if it failed, 75 if a run limit refused it and 130 "
          "if it was cancelled.\n"
          "A NAME means the flow that was stored under it with 'flowctl apply'. If there is none, "
          "it means a flow in the nearest flow.yaml, or a file such as NAME.yaml. An ambiguous "
          "name is refused. Without FLOW, it runs the flow named 'default' in flow.yaml, or the "
          "only flow there. Otherwise it lists the flows.",
      .positionals = {{"FLOW", "A NAME, NAME@VERSION, a flow's file or FILE#NAME", Count::kOptional,
                       Complete::kFlowOrFile},
                      {"ARGUMENT", "Arguments for the flow's commands, which read them as \"$@\"",
                       Count::kAfterDashes, Complete::kFile}},
      .options = with_run_options(
          {{"--set", "KEY=VALUE", "Set one input; may be repeated", 'i', true},
           {"--input", "JSON", "Inputs as an object: JSON, @FILE, or @- for stdin"},
           {"--dry-run", "",
            "Show the steps and whether the limits allow a run, without running it"},
           {.name = "--only",
            .value = "STEP",
            .help = "Run only this step; may be repeated",
            .repeatable = true},
           {"--from", "STEP", "Leave out the steps before this one"},
           {"--force", "", "Run steps with sources even if they are up to date"}}),
      .examples = {{"flowctl run test -- -k login",
                    "Run a flow that flow.yaml lists, with arguments"},
                   {"flowctl run release.yaml -i version=1.4.0", "Run a file with an input"},
                   {"flowctl run deploy --wait-for-slot=10m",
                    "Wait up to 10 minutes if a run limit is in the way"},
                   {"id=$(flowctl run nightly --detach)", "Start it and keep its id"}},
      .handler = run_flow};
}

}  // namespace flow
