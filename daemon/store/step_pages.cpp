#include "daemon/store/step_pages.hpp"

#include <algorithm>
#include <iterator>

#include "daemon/store/attempts.hpp"
#include "daemon/store/sql.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

static_assert(kLongestReadItem + 1 == 513,
              "The column below reads one more, to tell a longer item");

/// Most of the time that a large run takes to show goes into reading columns.
const Table<StepRecord>& shown_step_table() {
  using R = StepRecord;
  static const Table<R> table("steps",
                              {{"node", &R::node},
                               {"parent", &R::parent},
                               {"name", &R::name},
                               {"kind", &R::kind},
                               {"visit", &R::visit},
                               {"is_item", &R::is_item},
                               {"phase", &R::phase},
                               {"max_attempts", &R::max_attempts},
                               {"first_member", &R::first_member},
                               {"members", &R::members},
                               {"members_done", &R::members_done},
                               {"due_at", &R::due_at},
                               {"waiting", &R::waiting},
                               {"question", &R::question},
                               {"child", &R::child},
                               {"child_id", &R::child_id},
                               {"reused", &R::reused},
                               {"cached", &R::cached},
                               {"why_it_ran", &R::why_it_ran},
                               {"substr(item, 1, 513)", &R::item, &GuardedJson::shown},
                               {"started_at", &R::started_at},
                               {"finished_at", &R::finished_at},
                               {"error_type", &R::error, &Failure::type},
                               {"error_message", &R::error, &Failure::message},
                               {"error_step", &R::error, &Failure::step},
                               {"output", &R::output, &GuardedJson::shown}},
                              {});
  return table;
}

const Table<StepRecord>& member_output_table() {
  using R = StepRecord;
  static const Table<R> table("steps",
                              {{"node", &R::node},
                               {"is_item", &R::is_item},
                               {"phase", &R::phase},
                               {"first_member", &R::first_member},
                               {"members", &R::members},
                               {"output", &R::output, &GuardedJson::shown},
                               {"sealed_output", &R::output, &GuardedJson::sealed}},
                              {});
  return table;
}

/// Adds the `count` steps from `first` on, or as many as `bytes_left` allows, and at least one.
void add_consecutive_steps(Database& db, const Table<StepRecord>& table, RunKey run, StepKey first,
                           std::int64_t count, std::int64_t& bytes_left,
                           std::vector<StepRecord>& page) {
  std::int64_t found = 0;
  const auto take = [&](StepRecord&& step) {
    if (number_of(step.key) != number_of(first) + found) return false;
    ++found;
    step.run = run;
    bytes_left -=
        std::ssize(step.output.shown) + std::ssize(step.error.message) + std::ssize(step.waiting);
    page.push_back(std::move(step));
    return bytes_left > 0;
  };
  table.each(db, "NOT INDEXED WHERE key >= ?1 AND key < ?1 + ?2 AND run = ?3 ORDER BY key", take,
             first, count, run);
  if (found < count && bytes_left > 0)
    throw not_found("The run no longer exists: it has been pruned");
}

}  // namespace

bool has_more_steps_than(Database& db, RunKey run, std::size_t count) {
  return db.one<int>("SELECT 1 FROM steps WHERE run = ? LIMIT 1 OFFSET ?", run, count).has_value();
}

std::vector<std::size_t> nodes_reached(Database& db, RunKey run) {
  return db.all<std::size_t>("SELECT DISTINCT node FROM steps WHERE run = ?", run);
}

std::vector<ShownStep> page_of_steps(Database& db, RunKey run, std::span<const StepKey> keys) {
  keys = keys.first(std::min(keys.size(), kStepPageRows));
  const auto has_gap = [](StepKey one, StepKey next) {
    return number_of(next) != number_of(one) + 1;
  };
  std::vector<ShownStep> page;
  page.reserve(keys.size());
  std::vector<StepRecord> rows;
  rows.reserve(keys.size());
  // Other runs' steps may lie between, so each stretch of keys has its own query.
  for (std::int64_t bytes_left = kStepPageBytes; !keys.empty() && bytes_left > 0; rows.clear()) {
    const auto count =
        std::min(std::ranges::adjacent_find(keys, has_gap) - keys.begin() + 1, std::ssize(keys));
    add_consecutive_steps(db, shown_step_table(), run, keys.front(), count, bytes_left, rows);
    std::vector<AttemptRecord> attempts = attempts_of_steps(db, rows.front().key, rows.back().key);
    auto attempt = attempts.begin();
    for (StepRecord& row : rows) {
      ShownStep& step = page.emplace_back(std::move(row));
      for (; attempt != attempts.end() && attempt->step == step.row.key; ++attempt) {
        step.attempts.push_back(std::move(*attempt));
      }
    }
    keys = keys.subspan(rows.size());
  }
  return page;
}

std::vector<StepRecord> page_of_members(Database& db, const StepRecord& group, std::size_t position,
                                        std::size_t most) {
  const auto count =
      static_cast<std::int64_t>(std::min(static_cast<std::size_t>(group.members) - position, most));
  std::vector<StepRecord> page;
  page.reserve(static_cast<std::size_t>(count));
  std::int64_t bytes_left = kStepPageBytes;
  add_consecutive_steps(db, member_output_table(), group.run, group.member(position), count,
                        bytes_left, page);
  return page;
}

std::vector<StepRecord> waiting_steps_below(Database& db, RunKey run, std::optional<StepKey> before,
                                            std::size_t limit) {
  const std::vector<StepKey> keys = db.all<StepKey>(R"(
      WITH RECURSIVE family (member) AS (
        SELECT ?1 UNION ALL
        SELECT child FROM family CROSS JOIN steps INDEXED BY steps_open
        WHERE run = member AND finished_at IS NULL AND child <> 0)
      SELECT key FROM family CROSS JOIN steps INDEXED BY steps_open
      WHERE run = member AND finished_at IS NULL AND phase IN ({step_approval}, {step_paused})
        AND (?2 IS NULL OR key < ?2) ORDER BY key DESC LIMIT ?3)"_sql,
                                                    run, before, limit);
  std::vector<StepRecord> steps;
  steps.reserve(keys.size());
  for (const StepKey key : keys) steps.push_back(get_step(db, key));
  return steps;
}

}  // namespace flow::store
