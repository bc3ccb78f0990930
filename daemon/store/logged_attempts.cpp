#include "daemon/store/logged_attempts.hpp"

#include "daemon/store/attempts.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/sql.hpp"

namespace flow::store {

std::vector<LoggedAttempt> logged_attempts(Database& db, RunKey run) {
  std::vector<LoggedAttempt> found;
  db.each(
      "SELECT name, attempts.key FROM steps CROSS JOIN attempts ON step = steps.key WHERE run = ? "
      "AND (log_in_file OR log_inline OR status = {attempt_running}) ORDER BY attempts.key"_sql,
      [&](Query& row) {
        found.push_back({row.read<std::string>(), get_attempt(db, row.read<AttemptKey>())});
      },
      run);
  return found;
}

}  // namespace flow::store
