#include "daemon/engine/admission/limits.hpp"

#include "daemon/base/nullable_json.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/keys.hpp"

namespace flow {
namespace {

Json seconds_json(Duration duration) { return Json::parse(format_seconds(duration)); }

}  // namespace

Json pinned_limits_of(Database& db, const FlowRecord& flow) {
  std::vector<FlowRecord> flows = store::namesakes(db, flow);
  flows.push_back(flow);
  Json pinned = Json::object();
  for (const FlowRecord& each : flows) {
    if (!each.pinned_limits.empty()) pinned.update(Json::parse(each.pinned_limits));
  }
  return pinned;
}

RunLimits with_pinned(RunLimits limits, const Json& pinned) {
  for (const auto& [name, value] : pinned.items()) {
    if (name == "max_concurrent_runs") limits.max_concurrent_runs = value;
    if (name == "max_runs_per_window") limits.max_runs_per_window = value;
    if (name == "window_seconds") limits.window = parse_duration(json_as_text(value));
    if (name == "cooldown_seconds") limits.cooldown = parse_duration(json_as_text(value));
    if (name == "key") limits.key = json_as_text(value);
    if (name == "on_limit")
      limits.on_limit = enum_named<OnLimit>(kOnLimitNames, json_as_text(value)).value();
  }
  return limits;
}

RunLimits limits_in_force(Transaction& tx, const FlowRecord& flow, VersionKey version) {
  // The limits of an `exec` belong to its name, so a retry has those that were last stated.
  if (is_exec_flow(flow.name)) version = flow.stated_version;
  return with_pinned(tx.definition(version).run_limits, pinned_limits_of(tx.db, flow));
}

RunLimits limits_for_waiter(Transaction& tx, const FlowRecord& flow, const WaiterRecord& waiter) {
  return limits_in_force(tx, flow,
                         waiter.follows_current ? flow.current_version
                                                : store::get_run(tx.db, waiter.request).version);
}

ParsedFile with_run_limits(Catalog& catalog, const ParsedFile& file, const Json& limits,
                           const Json& asked) {
  const bool has_policy =
      limits.contains("on_limit") || file.flow->run_limits.on_limit != OnLimit::kRefuse;
  if (has_policy && !asked.contains("on_limit")) {
    Json bare = limits;
    bare["on_limit"] = nullptr;
    ParsedFile amended = catalog.amend(file, {{"run_limits", bare}});
    if (!amended.flow->run_limits.any()) return amended;
  }
  return catalog.amend(file, {{"run_limits", limits}});
}

Json run_limits_json(const RunLimits& limits) {
  return {{"max_concurrent_runs", limits.max_concurrent_runs},
          {"max_runs_per_window", limits.max_runs_per_window},
          {"window_seconds", seconds_json(limits.window)},
          {"cooldown_seconds", seconds_json(limits.cooldown)},
          {"key", text_or_null(limits.key)},
          {"on_limit", kOnLimitNames.at(static_cast<std::size_t>(limits.on_limit))}};
}

}  // namespace flow
