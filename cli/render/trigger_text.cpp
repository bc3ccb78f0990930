#include "cli/render/trigger_text.hpp"

#include <fmt/format.h>

#include "cli/render/text.hpp"
#include "shared/base/json.hpp"

namespace flow {

std::string trigger_cause(const Json& trigger) {
  const std::string kind = member_text(trigger, "kind");
  const std::string zone = member_text(trigger, "timezone");
  return fmt::format("{} {}{}{}", kind, member_text(trigger, kind), zone.empty() ? "" : " ", zone);
}

std::string announce_trigger(const Json& trigger) {
  std::string text = printable(fmt::format("Trigger {} is {}: {}", member_text(trigger, "id"),
                                           member_text(trigger, "status"), trigger_cause(trigger)));
  if (const Json& next = member(trigger, "next_run_at"); !next.is_null()) {
    text +=
        fmt::format("\n  next run  {} ({})", printable(json_as_text(next)), relative_time(next));
  }
  if (trigger.contains("path")) text += "\n  path      " + printable(member_text(trigger, "path"));
  if (member_text(trigger, "webhook") == "github") {
    text += "\n  content   application/json  (choose it on GitHub, whose default is a form)";
  }
  if (trigger.contains("secret")) {
    text += fmt::format("\n  secret    {}  (shown only now)",
                        printable(member_text(trigger, "secret")));
  }
  return text;
}

}  // namespace flow
