#include <fmt/format.h>

#include <algorithm>

#include "shared/flow/limits.hpp"
#include "shared/flow/read/fields.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

bool is_usable_flow_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of("/@") == std::string_view::npos;
}

/// The file's name without its extension, with _ for what a flow's name cannot hold.
std::string default_flow_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  const std::size_t dot = path.rfind('.');
  std::string name(path.substr(0, std::min(dot == 0 ? path.size() : dot, kMaxNameBytes)));
  std::ranges::replace_if(
      name, [](char byte) { return byte == '@' || byte == '{' || is_control(byte); }, '_');
  for (std::size_t at = 0; (at = find_invalid_utf8(name)) != std::string::npos;) name[at] = '_';
  return is_usable_flow_name(name) ? name : "flow";
}

std::string read_flow_name(const Field& field) {
  auto name = field.name();
  if (name && !is_usable_flow_name(*name)) {
    field.report("a flow's name cannot hold / or @, or be . or ..; use - instead");
  }
  return name ? *name : default_flow_name(field.draft().source.path());
}

std::string read_project(const Field& field) {
  std::string project = field.name().value_or("");
  if (project.find_first_of("/@:") != std::string::npos) {
    field.report("a project's name cannot hold /, @ or :; use - instead");
  }
  return project;
}

RunLimits read_run_limits(const Field& field) {
  RunLimits limits;
  if (!field.mapping(kRunLimitKeys)) return limits;
  limits.max_concurrent_runs = field["max_concurrent_runs"].integer(0).value_or(0);
  limits.max_runs_per_window = field["max_runs_per_window"].integer(0).value_or(0);
  limits.window = field["window_seconds"].duration().value_or(limits.window);
  limits.cooldown = field["cooldown_seconds"].duration().value_or(limits.cooldown);
  const Field key = field["key"].at_site({.kind = ReferenceSite::Kind::kLimitKey});
  if (key.filled()) limits.key = key.template_text().value_or("");
  if (limits.max_runs_per_window > 0 && limits.window == Duration::zero()) {
    field["window_seconds"].report(
        "in 'window_seconds', a window of 0 seconds would count no runs; lengthen it, or set "
        "max_runs_per_window to 0");
  }
  limits.on_limit = static_cast<OnLimit>(field["on_limit"].choice(kOnLimitNames).value_or(0));
  if (limits.on_limit != OnLimit::kRefuse && !limits.any()) {
    field["on_limit"].report(
        "'on_limit' has no limit to act on; set max_concurrent_runs, max_runs_per_window or "
        "cooldown_seconds");
  }
  return limits;
}

std::vector<std::string> read_dotenv_paths(const Field& field) {
  std::vector<std::string> paths;
  for (const Field& item : field.one_or_list()) {
    paths.push_back(item.name().value_or(""));
    if (paths.back().starts_with("~/") || paths.back().starts_with('$')) {
      item.report(
          "'dotenv' does not expand variables or ~; write a path relative to this file, or use "
          "--env-file");
    }
  }
  if (paths.size() > kMaxDotenvFiles) {
    field.report(fmt::format("'dotenv' takes at most {} files; join some", kMaxDotenvFiles));
  }
  return paths;
}

void read_flow_settings(const Field& top, Flow& flow) {
  flow.sandbox_lifetime =
      top["sandbox_lifetime_seconds"].duration().value_or(flow.sandbox_lifetime);
  flow.step_timeout = read_attempt_timeout(top["step_timeout_seconds"]);
  flow.kill_grace = top["kill_grace_seconds"].duration().value_or(flow.kill_grace);
  flow.max_log_bytes = top["max_log_bytes"].integer(0).value_or(flow.max_log_bytes);
  flow.expect_success = top["expect_success_seconds"].duration().value_or(Duration());
  flow.keep_days = top["keep_days"].integer(0);
  flow.retry = read_retry(top["retry"]);
  flow.secrets = read_secrets(top["secrets"]);
  flow.dotenv = read_dotenv_paths(top["dotenv"]);
  flow.env = read_variables(top["env"]);
  flow.cwd = top["cwd"].template_text();
  flow.shell = top["shell"].name();
  flow.executor = read_executor(top["executor"]);
  flow.resources = read_resources(top["resources"]);
}

}  // namespace

void read_flow(FlowDraft& draft, const SyntaxNode& root) {
  const Field top(draft, &root, "flow");
  if (!root.is_map()) {
    draft.source.abandon(root.offset,
                         std::string(root.is_null() ? "this is empty" : "this is not a flow") +
                             "; a flow is a mapping with steps, as in steps: [{run: make}]");
  }
  if (top.mapping(kFlowKeys) && !top["steps"] && root.find("jobs") == nullptr) {
    top.report("the flow has no 'steps'; add them, as in steps: [{run: make}]");
  }
  Flow& flow = draft.flow;
  flow.name = read_flow_name(top["name"]);
  flow.project = read_project(top["project"]);
  if (top["description"].filled()) flow.description = top["description"].text().value_or("");
  flow.inputs = read_inputs(top["inputs"]);
  flow.triggers = read_triggers(top["triggers"]);
  flow.run_limits = read_run_limits(top["run_limits"]);
  read_flow_settings(top, flow);
  if (top["steps"]) flow.steps = read_steps(top["steps"]);
  const Field finally = top["finally"];
  if (finally.filled() && !(finally.node().is_list() && finally.node().children.empty())) {
    flow.finally = read_steps(finally);
  }
  flow.output = top["output"].at_site({.kind = ReferenceSite::Kind::kFlowOutput}).template_data();
}

}  // namespace flow
