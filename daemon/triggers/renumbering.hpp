#pragma once

#include "daemon/store/flows.hpp"
#include "shared/base/json_fwd.hpp"

namespace flow {

/// Unnamed triggers are numbered by their place in the file, so an edit of the list can give one
/// another's name. This moves each unchanged one to its new name, with its id, secret and state.
void follow_renumbering(Database& db, const FlowRecord& flow, const Json& definitions);

}  // namespace flow
