#include <fmt/format.h>

#include <functional>

#include "daemon/api/await.hpp"
#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_lookup.hpp"
#include "daemon/api/run_stream.hpp"
#include "daemon/api/stream_cursor.hpp"
#include "daemon/search/log_search.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"

// Searching logs, on the request's own thread. It holds a snapshot only while it lists them.
namespace flow {
namespace {

constexpr std::int64_t kUsualMatches = 1000;
constexpr std::int64_t kMostMatches = 100'000;
constexpr std::size_t kRunsSearchedAtOnce = 200;
constexpr std::size_t kChunksBetweenLooks = 256;

/// Whether the step is the wanted one or inside it, as seen from the run whose label is `top`.
bool is_within_step(Database& db, StepKey key, const std::string& wanted, const std::string& top) {
  while (true) {
    const StepRecord step = store::get_step(db, key);
    const RunRecord run = store::get_run(db, step.run);
    if (names_step(wanted, step.name, run.label.substr(top.size()) + step.name)) return true;
    if (!is_set(step.parent) && run.label == top) return false;
    key = is_set(step.parent) ? step.parent : run.parent_step;
  }
}

class LogsSearch {
 public:
  LogsSearch(Services& services, const Request& request)
      : services_(services),
        request_(request),
        pattern_(request.query("grep").value_or(""),
                 {request.query_flag("fixed"), request.query_flag("ignore_case")}),
        step_(request.query("step")),
        attempt_(request.query_integer("attempt")),
        from_(request.query_integer("from").value_or(0)),
        limit_(request.query_integer("limit").value_or(kUsualMatches)) {
    if (limit_ < 1 || limit_ > kMostMatches || from_ < 0) {
      throw invalid(fmt::format("'limit' must be 1 to {}, and 'from' 0 or more", kMostMatches));
    }
    if ((attempt_ && !request.query("run")) || (from_ > 0 && !attempt_))
      throw invalid("'from' needs 'attempt', and that needs 'run'");
    if (const auto since = request.query_duration("since")) first_start_ = wall_now() - *since;
    if (const auto flow =
            services.readers.read([&](Database& db) { return queried_flow(db, request); }))
      flow_ = flow->key;
  }

  LogMatches run() {
    const std::optional<std::string> name = request_.query("run");
    name ? search_tree(*name) : search_history();
    found_.more = std::ssize(found_.matches) > limit_;
    if (found_.more) found_.matches.pop_back();
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool wants_more() const {
    return !caller_left_ && std::ssize(found_.matches) <= limit_;
  }

  void search_tree(const std::string& name) {
    const std::vector<RunRecord> runs = services_.readers.read([&](Database& db) {
      std::vector<RunRecord> tree{find_run_named(db, request_.org, name)};
      for (const RunKey child : store::descendants(db, tree.front()))
        tree.push_back(store::get_run(db, child));
      return tree;
    });
    top_label_ = runs.front().label;
    for (const RunRecord& run : runs) {
      if (flow_.value_or(run.flow) == run.flow && run.created_at >= first_start_) search_run(run);
    }
  }

  void search_history() {
    RunFilter filter{.org = request_.org, .flow = flow_, .limit = kRunsSearchedAtOnce};
    while (wants_more()) {
      const auto runs =
          services_.readers.read([&](Database& db) { return store::list_runs(db, filter); });
      for (const RunRecord& run : runs) {
        if (run.created_at < first_start_) return;
        search_run(run);
      }
      if (runs.size() < filter.limit) return;
      filter.before = runs.back().key;
      look_for_caller();
    }
  }

  std::vector<store::LoggedAttempt> selected_attempts(Database& db, RunKey run) const {
    auto attempts = store::logged_attempts(db, run);
    // Parts of a run that is being pruned may have gone.
    if (!store::find_run(db, run)) attempts.clear();
    std::erase_if(attempts, [&](const store::LoggedAttempt& logged) {
      return step_ && !is_within_step(db, logged.attempt.step, *step_, top_label_);
    });
    return attempts;
  }

  void search_run(const RunRecord& run) {
    if (!wants_more()) return;
    for (const auto& [step, attempt] :
         services_.readers.read([&](Database& db) { return selected_attempts(db, run.key); })) {
      const std::int64_t id = number_of(attempt.key);
      if (attempt_.value_or(id) != id || !wants_more()) continue;
      search_log(attempt, {run.id.text, run.flow_name, run.project, step, attempt.number, id});
    }
  }

  void search_log(const AttemptRecord& attempt, LogMatch source) {
    std::unique_ptr<LogReader> log = open_attempt_log(services_, attempt);
    if (!log && attempt.status == AttemptStatus::kRunning) {
      // It may have ended since it was listed, and its log have moved.
      const auto later = services_.readers.read(
          [&](Database& db) { return store::find_attempt(db, attempt.id()); });
      if (later) log = open_attempt_log(services_, *later);
    }
    if (!log) return;
    log->split_by_time();
    LogSearch search(pattern_, std::move(source), static_cast<std::uint64_t>(from_),
                     static_cast<std::size_t>(limit_) + 1 - found_.matches.size());
    for (auto chunk = log->next(); chunk && search.feed(*chunk) && !caller_left_;
         chunk = log->next()) {
      if (++chunks_ % kChunksBetweenLooks == 0) look_for_caller();
    }
    found_.matches.append_range(search.finish());
  }

  void look_for_caller() {
    caller_left_ = await_readable(request_, -1, Duration::zero()) == Awaited::kCallerLeft;
  }

  Services& services_;
  const Request& request_;
  LinePattern pattern_;
  std::optional<std::string> step_;
  std::string top_label_;  ///< Of the run that was named, if one was.
  std::optional<std::int64_t> attempt_;
  std::int64_t from_;
  std::int64_t limit_;
  std::optional<FlowKey> flow_;
  WallTime first_start_ = WallTime::min();
  LogMatches found_;
  std::size_t chunks_ = 0;
  bool caller_left_ = false;
};

Response get_log_matches(Services& services, const Request& request) {
  request.will_wait();
  return Response::text(to_raw_json(LogsSearch(services, request).run()).json, "application/json");
}

}  // namespace

void add_search_routes(Router& router, Services& services) {
  router.add("GET", "/v1/logs", Access::kRead, services.bind(get_log_matches));
}

}  // namespace flow
