#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/http/message.hpp"
#include "shared/base/json_fwd.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/protocol/place.hpp"

// What a request says of whom it comes from, and of where they are. All throw Error.
namespace flow {

class Transaction;
struct Services;

/// The member `caller`, which only a local flowctl sends.
std::optional<Caller> read_caller(const Request& request, const Json& body);

/// Of the query's `folder`, which counts only on the socket. It reads the disk.
std::optional<Place> caller_place(const Request& request);
/// The file that defines a flow of that name for one who stands in `folder`. It reads the disk.
std::optional<ParsedFile> own_flow_file(const std::string& folder, const std::string& name);
/// `name`, with the query's `project` and `folder`. It reads the disk.
FlowName requested_flow_name(const Request& request, std::string name);
inline FlowName flow_in_path(const Request& request) {
  return requested_flow_name(request, request.parameter("flow"));
}
/// The flow that the query's `flow` names, if it has one. A deleted flow's history can still be
/// asked for.
std::optional<FlowRecord> queried_flow(Database& db, const Request& request);

/// Where the caller is a step: the secrets of its run, which it may have put in the request.
std::vector<std::string> callers_secrets(Transaction& tx, const Request& request);

/// Hands the executor the link that came with a request whose query names a `host`, and gives that.
HostId enrol_host(Services& services, const Request& request);

}  // namespace flow
