#pragma once

#include <functional>

#include "daemon/api/services.hpp"
#include "daemon/http/message.hpp"

namespace flow {

class Transaction;

/// What a resend is known by: its id, bound to the caller and the route so that nobody can fetch
/// the reply to another request. Empty where it has no id.
std::string request_key(const Request& request);

/// Commits `work` and gives its result. A resend of the request gets the same, and does nothing.
Json write_once(Services& services, const Request& request,
                const std::function<Json(Transaction&)>& work);

}  // namespace flow
