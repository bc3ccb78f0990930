
#include <filesystem>
#include "cli/attach/launch.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/error_view.hpp"
#include "shared/protocol/place.hpp"

namespace flow {
namespace {

Json run_input_texts(const Arguments& arguments) {
  Json texts = Json::object();
  for (const std::string& pair : arguments.all("--set")) {
    const std::size_t equals = require_utf8("-i", pair).find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw invalid("-i takes KEY=VALUE, not '" + pair + "'");
    }
    texts[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return texts;
}

Json run_request(Context& context, const Arguments& arguments) {
  Json body = new_run_body(context, arguments, Caller::current());
  if (arguments.has("--input")) {
    body["input"] = arguments.json("--input");
    if (!body["input"].is_object()) throw invalid(R"(--input takes an object: {"key": "value"})");
  }
  if (arguments.has("--set")) body["input_text"] = run_input_texts(arguments);
  return body;
}

/// Relative, so that its problems are shown with a short path.
std::optional<std::string> own_file_named(const std::string& name) {
  std::error_code deleted;
  const std::filesystem::path here = std::filesystem::current_path(deleted);
  const auto file = nearest_flow_file(here, name);
  if (!file) return std::nullopt;
  return std::filesystem::path(*file).lexically_relative(here);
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
    if (const auto own = may_be_file ? own_file_named(flow.name) : std::nullopt)
      body["files"] = flow_files_json(*own);
  } catch (const Error& error) {
    unloadable = error;  // It may be another tool's, beside an applied flow.
  }
  try {
    return launch_run(context, arguments, "/v1/runs", body);
  } catch (const Error& error) {
    const bool unknown = error.kind() == ErrorKind::kNotFound && !body.contains("files");
    if (unloadable && (unknown || error.code() == "not_applied")) throw Error(*unloadable);
    if (std::error_code absent; unknown && std::filesystem::is_regular_file(target, absent)) {
      throw not_found(error.what() + ("\nTo run the file of that name, write ./" + target));
    }
    if (error.code() != "not_applied") throw;
    body["files"] = flow_files_json(view_of(error).file);
  }
  return launch_run(context, arguments, "/v1/runs", body);
}

int run_flow(Context& context, const Arguments& arguments) {
  Json body = run_request(context, arguments);
  if (!names_flow_file(arguments.text("FLOW")))
    return run_by_name(context, arguments, std::move(body));
  body["files"] = flow_files_json(arguments.text("FLOW"));
  return launch_run(context, arguments, "/v1/runs", body);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Run a flow and wait for it",
      .details =
          "The steps' stdout and stderr become flowctl's own, byte for byte; steps that run side "
          "by side get their name before each line. Progress goes to stderr. Ctrl-C cancels the "
          "run and waits for its clean-up, and a second Ctrl-C stops that too.\n"
          "Steps run as your own children would, and one that runs alone can use your terminal. If "
          "flowctl is killed, the run is cancelled, unless it has --detach or --idempotency-key.\n"
          "It exits 0 if the run succeeded, 1 if it failed, 75 if a run limit refused it and 130 "
          "if it was cancelled.\n"
          "A NAME means the applied flow of that name, or else your own project's file of that "
          "name. Where it could mean either, it is refused.",
      .positionals = {{"FLOW", "A flow's file, or a stored flow's NAME or NAME@VERSION",
                       Count::kOne, Complete::kFlowOrFile}},
      .options = with_run_options(
          {{"--set", "KEY=VALUE", "One input, read as its declared type; may be repeated", 'i',
            true},
           {"--input", "JSON", "Inputs as an object: JSON, @FILE, or @- for stdin"}}),
      .examples = {{"flowctl run release.yaml -i version=1.4.0", "Run a file with an input"},
                   {"flowctl run deploy --wait-for-slot=10m", "Queue behind its run limits"},
                   {"id=$(flowctl run nightly --detach)", "Start it and keep its id"}},
      .handler = run_flow};
}

}  // namespace flow
