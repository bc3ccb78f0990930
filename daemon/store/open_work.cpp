#include "daemon/store/open_work.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

std::vector<StepKey> steps_at_work(Database& db, const std::string& org, std::size_t limit) {
  return db.all<StepKey>(
      "SELECT key FROM steps INDEXED BY steps_open WHERE finished_at IS NULL AND phase NOT IN (?, "
      "?, ?, ?, ?, ?) "
      "AND org = ? ORDER BY phase <> ?, key LIMIT ?",
      Phase::kChildActive, Phase::kChildApproval, Phase::kChildPaused, Phase::kGroup, Phase::kReady,
      Phase::kBlocked, org, Phase::kRunning, limit);
}

}  // namespace flow::store
