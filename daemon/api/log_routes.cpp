#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "daemon/api/await.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_lookup.hpp"
#include "daemon/api/run_stream.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/readers.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/events.hpp"

// A bounded part of one attempt's log, for a reader that cannot take all of it.
namespace flow {
namespace {

constexpr std::int64_t kUsualExcerptBytes = std::int64_t{64} << 10;
constexpr std::int64_t kLargestExcerptBytes = std::int64_t{1} << 20;
constexpr Duration kPauseBetweenExcerpts = std::chrono::milliseconds(100);

std::size_t count_line_ends(std::string_view bytes) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = bytes.find('\n', at)) != std::string_view::npos; ++at) ++count;
  return count;
}

/// Keeps the bytes at `from`, or without one the last that were read.
class LogExcerpt {
 public:
  explicit LogExcerpt(const Request& request) {
    const std::int64_t bytes = request.query_integer("bytes").value_or(kUsualExcerptBytes);
    const auto from = request.query_integer("from");
    if (bytes < 1 || bytes > kLargestExcerptBytes || from.value_or(0) < 0) {
      throw invalid(
          fmt::format("'bytes' must be 1 to {}, and 'from' 0 or more", kLargestExcerptBytes));
    }
    most_ = static_cast<std::size_t>(bytes);
    with_times_ = request.query_flag("times");
    if (from) stop_ = (from_ = static_cast<std::size_t>(*from)) + most_;
  }

  /// Whether it has all that was asked for, however the log grows.
  [[nodiscard]] bool is_complete() const { return end_ >= stop_; }
  [[nodiscard]] bool is_empty() const { return kept_.empty(); }

  void read(LogReader& log) {
    if (with_times_) log.split_by_time();
    while (!is_complete()) {
      const auto chunk = log.next();
      if (!chunk) return;
      const std::string_view bytes = chunk->bytes.substr(0, stop_ - end_);
      const std::size_t unwanted = std::min(from_ - std::min(from_, end_), bytes.size());
      if (with_times_ && chunk->time && unwanted < bytes.size()) times_[end_] = *chunk->time;
      end_ += bytes.size();
      line_ends_ += count_line_ends(bytes);
      kept_ += bytes.substr(std::max(unwanted, bytes.size() - std::min(bytes.size(), most_)));
      if (kept_.size() >= 2 * most_) trim();
    }
  }

  bool send(Sink& sink) {
    trim();
    const std::string bytes = std::exchange(kept_, {});
    ExcerptEvent event{end_ - bytes.size(), line_ends_ - count_line_ends(bytes) + 1, bytes.size()};
    if (with_times_) event.times.emplace();
    for (const auto& [offset, time] : std::exchange(times_, {}))
      event.times->push_back({std::max(offset, event.offset), time});
    return write_json_line(sink, event) && sink.write(bytes);
  }

 private:
  void trim() {
    kept_.erase(0, kept_.size() - std::min(kept_.size(), most_));
    while (times_.size() > 1 && std::next(times_.begin())->first <= end_ - kept_.size())
      times_.erase(times_.begin());
  }

  std::size_t most_ = 0;
  // Offsets in the log.
  std::size_t from_ = 0;
  std::size_t stop_ = SIZE_MAX;
  std::size_t end_ = 0;
  std::size_t line_ends_ = 0;  ///< Before `end_`.
  std::string kept_;
  bool with_times_ = false;
  std::map<std::size_t, WallTime> times_;  ///< Of what is kept, by offset.
};

struct NamedAttempt {
  RunKey run;
  AttemptRecord record;
};

NamedAttempt requested_attempt(Services& services, const Request& request) {
  return services.readers.read([&](Database& db) {
    const RunRecord run = find_run_named(db, request.org, request.parameter("run"));
    const std::string& id = request.parameter("attempt");
    std::int64_t key = 0;
    auto found = absl::SimpleAtoi(id, &key) ? store::find_attempt(db, {run.id, AttemptKey{key}})
                                            : std::nullopt;
    if (!found) throw not_found(fmt::format("Run {} has no attempt '{}'", run.id.text, id));
    return NamedAttempt{run.key, std::move(*found)};
  });
}

void send_excerpts(Services& services, const Request& request, const NamedAttempt& asked,
                   LogExcerpt excerpt, Sink& sink) {
  const bool follow = request.query_flag("follow");
  Watch watch(services.engine.changes(), asked.run, Watch::Detail::kEverything);
  std::unique_ptr<LogReader> log;
  for (bool first = true;; first = false) {
    watch.take();
    const auto attempt = services.readers.read(
        [&](Database& db) { return store::find_attempt(db, asked.record.id()); });
    if (!attempt) break;
    if (!log) log = open_attempt_log(services, *attempt);
    if (log) excerpt.read(*log);
    if ((first || !excerpt.is_empty()) && !excerpt.send(sink)) return;
    if (!follow || excerpt.is_complete() || attempt->status != AttemptStatus::kRunning) break;
    const bool go_on = sink.flush() &&
                       await_readable(request, -1, kPauseBetweenExcerpts) == Awaited::kTimedOut &&
                       await_readable(request, watch.fd()) == Awaited::kReady;
    if (!go_on) return;
  }
  write_json_line(sink, EventName{"end"});
}

Response whole_log(Services& services, const Request& request) {
  request.will_wait();  // A download may be slow.
  const auto send = [&services, attempt = requested_attempt(services, request).record](Sink& sink) {
    const std::unique_ptr<LogReader> log = open_attempt_log(services, attempt);
    if (!log) return;
    for (auto chunk = log->next(); chunk && sink.write(chunk->bytes);) chunk = log->next();
  };
  return {.content_type = "text/plain", .stream = send};
}

Response show_log_excerpt(Services& services, const Request& request) {
  if (request.query_flag("whole")) return whole_log(services, request);
  if (request.query_flag("follow")) request.will_wait();
  return stream_events(request,
                       [&services, &request, attempt = requested_attempt(services, request),
                        excerpt = LogExcerpt(request)](Sink& sink) {
                         send_excerpts(services, request, attempt, excerpt, sink);
                       });
}

}  // namespace

void add_log_routes(Router& router, Services& services) {
  router.add("GET", "/v1/runs/{run}/attempts/{attempt}/log", Access::kRead,
             services.bind(show_log_excerpt));
}

}  // namespace flow
