#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/base/instant.hpp"
#include "daemon/store/pruning.hpp"
#include "daemon/store/signals.hpp"

// What is left unused once runs are pruned: kept signals, admissions and versions. The lists are
// for a reader to make. Each deletion is a small, bounded piece of work for the writer, and gives
// whether there may be more.
namespace flow {

struct StaleAdmissions {
  BudgetKey budget{};
  Instant until{};
};

struct UnusedVersions {
  std::vector<VersionKey> keys;
  RunKey newest_run{};  ///< Runs up to this one have been looked at.
};

/// How far the deletion of versions has come.
struct VersionSweep {
  std::size_t next = 0;
  RunKey newest_run{};
  std::set<VersionKey> used_again;
};

}  // namespace flow

namespace flow::store {

/// Looks at the next kept signal after `last`, and deletes it if no run can take it.
bool delete_next_stale_signal(Database& db, const PruneScope& scope, SignalKey& last);

/// The budgets with admissions that are within the scope, and older than the longest window that
/// their flow has ever had.
std::vector<StaleAdmissions> stale_admissions(Database& db, const PruneScope& scope, Moment now);
/// Never a budget's last, which its cooldown and its numbering go by.
bool delete_some_admissions(Database& db, const StaleAdmissions& stale);

/// Those that no run, flow or remaining version has or names. A flow's newest always stays, so that
/// no number is given twice.
UnusedVersions unused_versions(Database& db, const PruneScope& scope);
/// Spares one that has come into use since the list was made.
bool delete_next_version(Database& db, const UnusedVersions& unused, VersionSweep& sweep);

}  // namespace flow::store
