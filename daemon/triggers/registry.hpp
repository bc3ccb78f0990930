#pragma once

#include <string>
#include <vector>

#include "daemon/store/flows.hpp"
#include "daemon/triggers/trigger.hpp"
#include "shared/base/json_fwd.hpp"

// Making and changing triggers. Everything here throws Error.
namespace flow {

inline constexpr std::string_view kTriggerIdPrefix = "trg_";

/// By its id, or by a name that only one of the organization's triggers has.
TriggerRecord find_trigger(Database& db, const std::string& org, const std::string& id_or_name);

Trigger add_trigger(Transaction& tx, const std::string& org, const FlowRecord& flow,
                    const Json& definition);

struct Reconciled {
  Trigger trigger;
  bool armed = false;  ///< It is new, or what fires it has changed.
};

/// Makes the flow's declared triggers those of `definitions`. One that keeps its name keeps its id,
/// its secret and any pause, and its next slot unless its schedule has changed.
std::vector<Reconciled> reconcile_triggers(Transaction& tx, const FlowRecord& flow,
                                           const Json& definitions);

void pause_trigger(Transaction& tx, TriggerRecord& row);
void resume_trigger(Transaction& tx, Trigger& trigger);

/// Unnamed triggers are numbered by their place in the file, so an edit of the list can give one
/// another's name. This moves each unchanged one to its new name, with its id, secret and state.
void follow_renumbering(Database& db, const FlowRecord& flow, const Json& definitions);

}  // namespace flow
