#pragma once

#include <functional>
#include <string>

#include "shared/json_fwd.hpp"

namespace flow {

class Transaction;

/// Does `work` and stores its result, sealed, under the request's id; a resent request gets that
/// result instead. With no id it only does the work.
Json once(Transaction& tx, const std::string& org, const std::string& request_id,
          const std::function<Json()>& work);

}  // namespace flow
