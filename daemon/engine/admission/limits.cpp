#include "daemon/engine/admission/limits.hpp"

#include "daemon/base/nullable_json.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/transaction.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"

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
  }
  return limits;
}

RunLimits limits_in_force(Transaction& tx, const FlowRecord& flow, VersionKey version) {
  // The limits of an `exec` belong to its name, so a retry has those that were last stated.
  if (is_exec_flow(flow.name)) version = flow.stated_version;
  return with_pinned(tx.definition(version).run_limits, pinned_limits_of(tx.db, flow));
}

Json run_limits_json(const RunLimits& limits) {
  return {{"max_concurrent_runs", limits.max_concurrent_runs},
          {"max_runs_per_window", limits.max_runs_per_window},
          {"window_seconds", seconds_json(limits.window)},
          {"cooldown_seconds", seconds_json(limits.cooldown)},
          {"key", text_or_null(limits.key)}};
}

}  // namespace flow
