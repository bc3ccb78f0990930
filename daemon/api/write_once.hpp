#pragma once

#include <variant>

#include "daemon/api/services.hpp"
#include "daemon/engine/operation.hpp"
#include "daemon/http/message.hpp"

namespace flow {

/// What a resend is known by: its id, bound to the caller and the route so that nobody can fetch
/// the reply to another request. Empty where it has no id.
std::string request_key(const Request& request);

/// Commits `work` and gives its result. A resend of the request gets the same, and does nothing.
Json write_once(Services& services, const Request& request, const OperationRef<Json>& work);

/// A reply, or a refusal that leaves a record: thrown, it would undo that.
using Verdict = std::variant<Json, Error>;

/// The same for work that may refuse. A reply gets `status`.
Response write_or_refuse(Services& services, const Request& request, int status,
                         const OperationRef<Verdict>& work);

}  // namespace flow
