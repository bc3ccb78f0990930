#include "daemon/api/attempt_log.hpp"

#include "daemon/store/attempts.hpp"
#include "daemon/store/readers.hpp"

namespace flow {

std::unique_ptr<LogReader> open_attempt_log(Services& services, const AttemptRecord& attempt) {
  if (attempt.log_inline) {
    return read_inline_log(services.readers.read(
        [&](Database& db) { return store::get_inline_log(db, attempt.key).bytes; }));
  }
  const bool in_file = attempt.log_in_file || attempt.status == AttemptStatus::kRunning;
  if (!in_file || !attempt.executor) return nullptr;
  return services.logs.open(attempt.id(), *attempt.executor);
}

}  // namespace flow
