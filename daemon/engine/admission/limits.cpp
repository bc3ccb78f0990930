#include "daemon/engine/admission/limits.hpp"

#include "daemon/base/nullable_json.hpp"
#include "daemon/engine/transaction.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"

namespace flow {
namespace {

Json seconds_json(Duration duration) { return Json::parse(format_seconds(duration)); }

}  // namespace

Json pinned_limits_of(Database& db, const FlowRecord& flow) {
  if (!flow.pinned_limits.empty()) return Json::parse(flow.pinned_limits);
  for (const FlowRecord& other : store::namesakes(db, flow)) {
    if (!other.pinned_limits.empty()) return Json::parse(other.pinned_limits);
  }
  return Json::object();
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
