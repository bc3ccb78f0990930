#include "tests/unit/simulation/store_faults.hpp"

#include <sqlite3.h>

namespace flow::test {
namespace {

constexpr int kOpcodesInUnitOfWork = 40;

StoreFaults* current_faults = nullptr;

int fail_commit_if_due(void* /*unused*/) {
  // Once a commit has gone through, an interruption would only lie about it.
  current_faults->work_until_failure = 0;
  if (current_faults->commits_to_fail == 0) return 0;
  --current_faults->commits_to_fail;
  current_faults->struck = true;
  return 1;
}

int fail_statement_if_due(void* /*unused*/) {
  if (current_faults->work_until_failure == 0) return 0;
  if (--current_faults->work_until_failure > 0) return 0;
  current_faults->struck = true;
  return 1;
}

int hook_connection(sqlite3* db, char** /*error*/, const sqlite3_api_routines* /*api*/) {
  if (sqlite3_db_readonly(db, "main") == 0) {
    sqlite3_commit_hook(db, fail_commit_if_due, nullptr);
    sqlite3_progress_handler(db, kOpcodesInUnitOfWork, fail_statement_if_due, nullptr);
  }
  return SQLITE_OK;
}

}  // namespace

StoreFaults::StoreFaults() {
  current_faults = this;
  sqlite3_auto_extension(reinterpret_cast<void (*)()>(hook_connection));
}

StoreFaults::~StoreFaults() {
  sqlite3_reset_auto_extension();
  current_faults = nullptr;
}

}  // namespace flow::test
