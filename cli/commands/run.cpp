#include <sys/stat.h>

#include "cli/attach/launch.hpp"
#include "shared/base/json.hpp"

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
  const std::string target = arguments.text("FLOW");
  Json body = new_run_body(context, arguments, Caller::current());
  if (names_flow_file(target)) {
    body["files"] = flow_files_json(target);
  } else {
    const FlowVersion flow = flow_version_argument(target);
    body["flow"] = flow.name;
    if (flow.version) body["version"] = *flow.version;
  }
  if (arguments.has("--input")) {
    body["input"] = arguments.json("--input");
    if (!body["input"].is_object()) throw invalid(R"(--input takes an object: {"key": "value"})");
  }
  if (arguments.has("--set")) body["input_text"] = run_input_texts(arguments);
  return body;
}

int run_flow(Context& context, const Arguments& arguments) {
  const Json body = run_request(context, arguments);
  try {
    return launch_run(context, arguments, "/v1/runs", body);
  } catch (const Error& error) {
    const std::string target = arguments.text("FLOW");
    struct stat file{};
    const bool is_file = ::stat(target.c_str(), &file) == 0 && S_ISREG(file.st_mode);
    if (error.kind() != ErrorKind::kNotFound || body.contains("files") || !is_file) throw;
    throw not_found(error.what() + ("\nTo run the file of that name, write ./" + target));
  }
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
          "It exits 0 if the run succeeded, 1 if it failed, 75 if a run limit refused it and 130 "
          "if it was cancelled.",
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
