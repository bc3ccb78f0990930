#include "daemon/triggers/trigger.hpp"

#include <array>

#include "shared/base/json.hpp"

namespace flow {

KindRules cron_rules();
KindRules at_rules();
KindRules event_rules();
KindRules webhook_rules();

const KindRules& rules_of(TriggerKind kind) {
  // In the order of TriggerKind.
  static const std::array rules{cron_rules(), at_rules(), event_rules(), webhook_rules()};
  return rules.at(static_cast<std::size_t>(kind));
}

Trigger Trigger::load(TriggerRecord row) {
  TriggerSpec spec = parse_trigger(Json::parse(row.spec));
  return {std::move(row), std::move(spec)};
}

}  // namespace flow
