#pragma once

#include <span>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {
class Database;
}

// Reading a run of any size in parts, to show it.
namespace flow::store {

/// A page ends once this many bytes of it are read.
inline constexpr std::int64_t kStepPageBytes = std::int64_t{1} << 20;
inline constexpr std::size_t kStepPageRows = 500;

/// Of a longer item, only the start of its JSON is shown.
inline constexpr std::size_t kLongestReadItem = 512;

bool has_more_steps_than(Database& db, RunKey run, std::size_t count);
/// The steps of its definition that have a row.
std::vector<std::size_t> nodes_reached(Database& db, RunKey run);

/// A step with only the columns that the API shows, and its attempts.
struct ShownStep {
  StepRecord row;
  std::vector<AttemptRecord> attempts;
};

/// The first page of `keys`, which are sorted. Throws Error where the run has been pruned.
std::vector<ShownStep> page_of_steps(Database& db, RunKey run, std::span<const StepKey> keys);

/// The first page of a group's members from `position` on, with only what their outputs need.
/// Throws the same.
std::vector<StepRecord> page_of_members(Database& db, const StepRecord& group, std::size_t position,
                                        std::size_t most);

/// The pauses and approvals of a run and of its children at every depth, newest first.
std::vector<StepRecord> waiting_steps_below(Database& db, RunKey run, std::optional<StepKey> before,
                                            std::size_t limit);

}  // namespace flow::store
