#include "daemon/triggers/trigger.hpp"

#include <algorithm>
#include <array>

#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/cron.hpp"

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

ScheduleSlot Trigger::slot_at(WallTime time) const {
  if (spec.kind == TriggerKind::kCron)
    return {Cron(spec.cron, spec.timezone).format(time), time, row.id};
  // A single time has no zone but the offset that it was written with.
  std::string written(trimmed(member_text(Json::parse(row.spec), "at")));
  std::ranges::replace(written, ' ', 'T');
  return {time == spec.at ? written : format_time(time), time, row.id};
}

}  // namespace flow
