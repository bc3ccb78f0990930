#include "daemon/triggers/notices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/pools.hpp"
#include "daemon/store/secrets.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/cron.hpp"

namespace flow {
namespace {

/// Of a sender's own payload nothing is known, so that may supply any input.
bool may_supply_input(const TriggerSpec& spec, const std::string& name) {
  if (spec.input && spec.input->contains(name)) return true;
  if (!rules_of(spec.kind).has_payload) return false;
  const std::vector<std::string_view> keys = built_in_event_keys(spec.event);
  return keys.empty() || std::ranges::contains(keys, name);
}

}  // namespace

std::vector<std::string> trigger_notices(Transaction& tx, const Trigger& trigger) {
  std::vector<std::string> notices;
  const FlowRecord stored = store::get_flow(tx.db, trigger.row.flow);
  const Flow& flow = tx.definition(stored.current_version);
  for (const std::string& name : flow.secrets) {
    if (store::find_secret(tx.db, trigger.row.org, name)) continue;
    notices.push_back(fmt::format(
        "No trigger can start '{0}' until its secret {1} is stored: `flowctl secret set {1}`",
        flow.name, name));
  }
  for (const std::string& pool : flow.pools) {
    if (store::find_pool(tx.db, trigger.row.org, pool)) continue;
    notices.push_back(fmt::format(
        "No trigger can start '{0}' until its pool {1} exists: `flowctl pool set {1} SIZE`",
        flow.name, pool));
  }
  if (flow.inputs) {
    for (const auto& [name, input] : *flow.inputs) {
      if (!input.required || input.default_value || may_supply_input(trigger.spec, name)) continue;
      notices.push_back(
          fmt::format("The trigger '{}' cannot start '{}', as nothing supplies the required input "
                      "'{}'. Give it in the trigger's `input`, or give it a default",
                      trigger.row.name.value_or(trigger.row.id), flow.name, name));
    }
  }
  const RunLimits limits = limits_in_force(tx, stored, stored.current_version);
  if (trigger.spec.kind == TriggerKind::kWebhook && limits.any() &&
      limits.on_limit == OnLimit::kRefuse) {
    notices.push_back(fmt::format(
        "'{}' refuses a delivery that does not fit its run limits, and GitHub never sends one "
        "again. With `on_limit: latest` in its run_limits, the newest delivery waits and runs next",
        flow.name));
  }
  if (trigger.spec.kind == TriggerKind::kCron) {
    if (auto notice = either_day_notice(trigger.spec.cron)) notices.push_back(std::move(*notice));
  }
  return notices;
}

}  // namespace flow
