#pragma once

#include <functional>
#include <string>

#include "shared/base/json_fwd.hpp"

namespace flow {

class Transaction;

/// Does `work` and stores its result, sealed, under the request's key; a resent request gets that
/// result instead. With no key it only does the work.
Json unless_resent(Transaction& tx, const std::string& request_key,
                   const std::function<Json()>& work);

}  // namespace flow
