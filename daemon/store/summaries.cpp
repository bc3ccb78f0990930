#include "daemon/store/summaries.hpp"

#include <algorithm>
#include <utility>

#include "daemon/store/database.hpp"
#include "daemon/store/pruning.hpp"

namespace flow {
namespace {

// These bound the writer's part of the work.
constexpr std::size_t kRunsSummedAtOnce = 1000;
constexpr std::size_t kSummariesSavedAtOnce = 256;
constexpr std::size_t kMostStepsSummed = 250;

Tally tally_of_one(bool succeeded, bool failed, bool retried, Duration time) {
  Tally tally{.succeeded = succeeded ? 1 : 0,
              .failed = failed ? 1 : 0,
              .cancelled = succeeded || failed ? 0 : 1,
              .retried = succeeded && retried ? 1 : 0};
  if (succeeded) tally.times.add(time);
  return tally;
}

/// By name. The items of a `for_each` count as one step, NAME[*].
std::map<std::string, Tally> tally_steps(Database& db, RunKey run) {
  std::map<std::string, Tally> steps;
  const auto add = [&](Query& row) {
    auto name = row.read<std::string>();
    if (row.read<bool>()) name = name.substr(0, name.find('[')) + "[*]";
    if (steps.size() >= kMostStepsSummed && !steps.contains(name)) return;
    const auto phase = row.read<Phase>();
    const bool retried = row.read<bool>();
    Tally one = tally_of_one(phase == Phase::kSucceeded, phase == Phase::kFailed, retried,
                             Duration(row.read<std::int64_t>()));
    one.kind = row.read<std::string>();
    one.node = row.read<std::int64_t>();
    steps[name].add(one);
  };
  db.each(
      "SELECT name, scope <> 0, phase, attempts_used > 1, finished_at - started_at, kind, node "
      "FROM steps WHERE run = ? AND started_at IS NOT NULL AND NOT reused AND phase <> ?",
      add, run, Phase::kSkipped);
  return steps;
}

/// False where the run is still in flight.
bool sum_run(Database& db, RunKey run, Summaries& summaries) {
  bool ended = true;
  const auto add = [&](Query& row) {
    const auto status = row.read<RunStatus>();
    ended = has_ended(status);
    if (!ended || is_request(status)) return;
    const auto org = row.read<std::string>();
    const auto flow = row.read<FlowKey>();
    const auto started = row.read<WallTime>();
    const auto finished = row.read<WallTime>();
    const bool retried = row.read<bool>();
    std::map<std::string, Tally> tallies = tally_steps(db, run);
    tallies[""] = tally_of_one(status == RunStatus::kSucceeded, status == RunStatus::kFailed,
                               retried, finished - started);
    for (auto& [step, tally] : tallies) {
      tally.latest = finished;
      for (const Duration span : {kHourSpan, kDaySpan}) {
        summaries[{org, flow, span, finished - finished.time_since_epoch() % span, step}].add(
            tally);
      }
    }
  };
  db.each(
      "SELECT status, org, flow, ifnull(started_at, finished_at), finished_at, passed_on_retry "
      "FROM runs WHERE key = ? AND NOT being_pruned",
      add, run);
  return ended;
}

Tally read_tally(Query& row) {
  return {row.read<std::int64_t>(),
          row.read<std::int64_t>(),
          row.read<std::int64_t>(),
          row.read<std::int64_t>(),
          TimeSpread::decode(row.read<std::string>()),
          row.read<WallTime>(),
          row.read<std::string>(),
          row.read<std::int64_t>()};
}

}  // namespace

void Tally::add(const Tally& other) {
  succeeded += other.succeeded;
  failed += other.failed;
  cancelled += other.cancelled;
  retried += other.retried;
  times.add(other.times);
  if (other.latest < latest) return;
  latest = other.latest;
  kind = other.kind;
  node = other.node;
}

namespace store {

void note_end_for_summary(Database& db, RunKey run) {
  db.execute("REPLACE INTO runs_ended_late SELECT ?1 FROM summary_mark WHERE run >= ?1", run);
}

RunsToSum next_runs_to_sum(Database& db) {
  RunsToSum next{.mark = db.one<RunKey>("SELECT run FROM summary_mark").value_or(RunKey{})};
  const std::vector<RunKey> runs = db.all<RunKey>(
      "SELECT run FROM runs_ended_late UNION ALL SELECT key FROM runs WHERE key > ? "
      "ORDER BY 1 LIMIT ?",
      next.mark, kRunsSummedAtOnce + 1);
  for (std::size_t done = 0; done < runs.size(); ++done) {
    next.more = done == kRunsSummedAtOnce || next.summaries.size() >= kSummariesSavedAtOnce;
    if (next.more) break;
    if (!sum_run(db, runs[done], next.summaries)) next.in_flight.push_back(runs[done]);
    if (runs[done] <= next.mark) next.late.push_back(runs[done]);
    next.mark = std::max(next.mark, runs[done]);
  }
  return next;
}

void add_stored_summaries(Database& db, Summaries& summaries) {
  for (auto& [key, tally] : summaries) {
    db.each(
        "SELECT succeeded, failed, cancelled, retried, times, latest, kind, node FROM summaries "
        "WHERE org = ? AND flow = ? AND span = ? AND start = ? AND step = ?",
        [&](Query& row) { tally.add(read_tally(row)); }, key.org, key.flow, key.span.count(),
        key.start, key.step);
  }
}

void save_summaries(Database& db, const RunsToSum& summed) {
  for (const auto& [key, tally] : summed.summaries) {
    db.execute("REPLACE INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", key.org,
               key.flow, key.span.count(), key.start, key.step, tally.succeeded, tally.failed,
               tally.cancelled, tally.retried, tally.latest, tally.kind, tally.node,
               tally.times.encode());
  }
  for (const RunKey run : summed.late) db.execute("DELETE FROM runs_ended_late WHERE run = ?", run);
  // One may have ended since it was read, while the mark was still before it.
  for (const RunKey run : summed.in_flight) {
    db.execute(
        "REPLACE INTO runs_ended_late SELECT key FROM runs WHERE key = ? AND finished_at IS NOT "
        "NULL",
        run);
  }
  db.execute("UPDATE summary_mark SET run = ?", summed.mark);
}

std::vector<SummaryKey> stale_summaries(Database& db, const PruneScope& scope) {
  std::vector<SummaryKey> stale;
  const auto add = [&](Query& row) {
    SummaryKey key{row.read<std::string>(), row.read<FlowKey>(), Duration(row.read<std::int64_t>()),
                   row.read<WallTime>()};
    if (scope.covers(key.org, key.flow, row.read<WallTime>())) stale.push_back(std::move(key));
  };
  db.each("SELECT org, flow, span, start, latest FROM summaries WHERE step = '' AND latest <= ?",
          add, scope.latest());
  return stale;
}

void delete_summary(Database& db, const SummaryKey& key) {
  db.execute("DELETE FROM summaries WHERE org = ? AND flow = ? AND span = ? AND start = ?", key.org,
             key.flow, key.span.count(), key.start);
}

Summaries summaries_from(Database& db, const SummaryKey& first) {
  Summaries found;
  const auto add = [&](Query& row) {
    const SummaryKey key{first.org, first.flow, first.span, row.read<WallTime>(),
                         row.read<std::string>()};
    found.emplace_hint(found.end(), key, read_tally(row));
  };
  db.each(
      "SELECT start, step, succeeded, failed, cancelled, retried, times, latest, kind, node "
      "FROM summaries WHERE org = ? AND flow = ? AND span = ? AND start >= ?",
      add, first.org, first.flow, first.span.count(), first.start);
  return found;
}

}  // namespace store
}  // namespace flow
