#pragma once

#include <memory>

#include "daemon/api/services.hpp"
#include "daemon/store/records.hpp"
#include "shared/supervisor/log_reader.hpp"

namespace flow {

/// Wherever the log is kept. Null where there is none, or none yet.
std::unique_ptr<LogReader> open_attempt_log(Services& services, const AttemptRecord& attempt);

}  // namespace flow
