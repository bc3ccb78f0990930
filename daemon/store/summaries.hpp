#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "daemon/base/time_spread.hpp"
#include "daemon/store/records.hpp"

// Ended runs and their steps, summed up by hour and by day. A mark says how far in the order of
// their keys the runs have been summed, so a run's own commits write nothing here unless it ends
// after the mark has passed it.
namespace flow {

class Database;
struct PruneScope;

inline constexpr Duration kHourSpan = std::chrono::hours(1);
inline constexpr Duration kDaySpan = std::chrono::days(1);

/// How some runs ended, or the visits of one step.
struct Tally {
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;
  std::int64_t retried = 0;  ///< Of those that succeeded.
  TimeSpread times;          ///< Likewise.
  WallTime latest{};         ///< The end of the last run.
  // Of a step, as that run had it.
  std::string kind;
  std::int64_t node = 0;

  void add(const Tally& other);
};

struct SummaryKey {
  std::string org;
  FlowKey flow{};
  Duration span{};
  WallTime start{};
  std::string step;  ///< Empty for the runs themselves.

  auto operator<=>(const SummaryKey&) const = default;
};

using Summaries = std::map<SummaryKey, Tally>;

/// The next runs that no stored summary counts.
struct RunsToSum {
  Summaries summaries;
  RunKey mark{};                  ///< Where the mark is to be.
  std::vector<RunKey> in_flight;  ///< Those that it will pass, but that have not ended.
  std::vector<RunKey> late;       ///< Those that it had passed before they ended.
  bool more = false;              ///< They are not all.
};

namespace store {

/// For each run, in the transaction that ends it.
void note_end_for_summary(Database& db, RunKey run);

/// A bounded number. For a reader, as is the next.
RunsToSum next_runs_to_sum(Database& db);
void add_stored_summaries(Database& db, Summaries& summaries);
/// Replaces the stored summaries of those keys, and moves the mark. One thread at a time may be
/// between the reading and this.
void save_summaries(Database& db, const RunsToSum& summed);

/// The summaries that count no run that the scope keeps.
std::vector<SummaryKey> stale_summaries(Database& db, const PruneScope& scope);
/// With those of its steps.
void delete_summary(Database& db, const SummaryKey& key);

/// Those of the organization, flow and span of `first`, from its start on.
Summaries summaries_from(Database& db, const SummaryKey& first);

}  // namespace store
}  // namespace flow
