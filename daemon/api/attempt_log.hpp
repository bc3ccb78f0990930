#pragma once

#include <memory>

#include "daemon/api/services.hpp"
#include "daemon/exec/log_reader.hpp"
#include "daemon/store/records.hpp"

namespace flow {

/// Wherever the log is kept. Null where there is none, or none yet.
std::unique_ptr<LogReader> open_attempt_log(Services& services, const AttemptRecord& attempt);

}  // namespace flow
