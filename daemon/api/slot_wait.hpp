#pragma once

#include <functional>
#include <optional>

#include "daemon/api/services.hpp"
#include "daemon/http/message.hpp"
#include "shared/base/time.hpp"

namespace flow {

class Transaction;

/// As write_once, but a refusal by a run limit is waited out, for at most `limit` or until the
/// caller leaves. `waiting` hears each new reason. A wait that runs out throws the last refusal.
Json write_when_admitted(Services& services, const Request& request, std::optional<Duration> limit,
                         const std::function<Json(Transaction&)>& work,
                         const std::function<void(const Error&)>& waiting);

}  // namespace flow
