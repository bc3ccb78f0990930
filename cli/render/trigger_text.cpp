#include "cli/render/trigger_text.hpp"

#include <fmt/format.h>

#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"

namespace flow {

std::string trigger_cause(const TriggerView& trigger) {
  std::string cause = trigger.kind;
  for (const auto* part :
       {&trigger.cron, &trigger.at, &trigger.event, &trigger.webhook, &trigger.timezone}) {
    if (!part->or_empty().empty()) cause += ' ' + **part;
  }
  return cause;
}

std::string announce_trigger(const TriggerView& trigger) {
  std::string text = printable(
      fmt::format("Trigger {} is {}: {}", trigger.id, trigger.status, trigger_cause(trigger)));
  if (trigger.next_run_at) text += "\n  next run  " + exact_time(trigger.next_run_at);
  if (trigger.path) text += "\n  path      " + printable(*trigger.path);
  if (trigger.secret) text += "\n  secret    " + printable(*trigger.secret) + "  (shown only now)";
  return text;
}

}  // namespace flow
