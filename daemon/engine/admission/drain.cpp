#include "daemon/engine/admission/drain.hpp"

#include <fmt/format.h>

#include "daemon/engine/admission/line_alarms.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/triggers.hpp"
#include "daemon/store/waiters.hpp"
#include "shared/base/json.hpp"
#include "shared/base/shell_quote.hpp"

namespace flow {
namespace {

std::optional<DrainRecord> same_drain(Transaction& tx, const DrainRecord& wanted) {
  for (DrainRecord& drain : store::drains_of(tx.db, wanted.org)) {
    if (drain.org == wanted.org && drain.flow == wanted.flow) return std::move(drain);
  }
  return std::nullopt;
}

}  // namespace

DrainRecord begin_drain(Transaction& tx, DrainRecord wanted, const std::string& asker) {
  tx.announce_change(asker);
  if (auto drain = same_drain(tx, wanted)) {
    if (!wanted.reason.empty()) drain->reason = wanted.reason;
    store::update_drain(tx.db, *drain);
    return std::move(*drain);
  }
  wanted.since = tx.now.wall;
  store::insert_drain(tx.db, wanted);
  tx.log("drain_began",
         {{"org", wanted.org}, {"flow", wanted.flow_name}, {"reason", wanted.reason}});
  return wanted;
}

bool end_drain(Transaction& tx, const DrainRecord& wanted, const std::string& asker) {
  const auto drain = same_drain(tx, wanted);
  if (!drain) return false;
  store::delete_drain(tx.db, drain->key);
  for (const WaitingLine& line : store::waiting_lines(tx.db)) tx.state.lines.wake(line);
  store::wake_schedules_behind(tx.db, std::nullopt, tx.now.wall);
  tx.announce_change(asker);
  tx.log("drain_ended", {{"org", drain->org}, {"flow", drain->flow_name}});
  return true;
}

std::string describe_drain(const DrainRecord& drain) {
  const bool names_org = !drain.org.empty() && (drain.org != "default" || !is_set(drain.flow));
  return fmt::format("{} drained since {}{}. No run starts until `flowctl resume{}{}`",
                     is_set(drain.flow) ? "This flow is" : "All flows are",
                     format_time(drain.since),
                     drain.reason.empty() ? "" : " (" + drain.reason + ')',
                     is_set(drain.flow) ? ' ' + shell_quote(drain.flow_name) : "",
                     names_org ? " --org " + shell_quote(drain.org) : "");
}

}  // namespace flow
