#include "daemon/api/run_stream.hpp"

#include <algorithm>

#include "daemon/api/await.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/stream_cursor.hpp"
#include "daemon/base/log.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/error_view.hpp"
#include "shared/protocol/events.hpp"

namespace flow {
namespace {

/// How much a running attempt may send before the others get their turn.
constexpr std::size_t kOutputBytesATurn = std::size_t{4} << 20;

constexpr Duration kGatheringTime = std::chrono::milliseconds(10);

class RunStream {
 public:
  RunStream(Services& services, const Request& request, RunKey run, Sink& sink)
      : services_(services),
        request_(request),
        sink_(sink),
        run_(run),
        follow_(request.query_flag("follow", true)),
        with_output_(request.query_flag("output", true)),
        with_mask_lines_(request.on_socket && request.query_flag("mask_lines")),
        at_once_(request.query_flag("at_once")),
        with_times_(request.query_flag("times")),
        cursor_(run, request.query("step")),
        watch_(services.engine.changes(), run, Watch::Detail::kEverything),
        end_watch_(services.engine.changes(), run, Watch::Detail::kEndOnly) {}

  void send_all() {
    if (follow_ && !at_once_ && !has_run_ended(services_, run_)) let_changes_gather();
    bool ended = false;
    send_pages([&](Database& db) { ended = cursor_.note_all(db); });
    if (follow_ && !ended) free_callers_worker(services_, request_);
    while (follow_ && !ended) {
      if (!connected_ || !sink_.flush()) return;
      if (unfinished_.empty() && !at_once_) let_changes_gather();
      if (unfinished_.empty() && await_readable(request_, watch_.fd()) != Awaited::kReady) return;
      Unseen unseen = watch_.take();
      unseen.grown_logs.merge(std::exchange(unfinished_, {}));
      ended = unseen.ended;
      send_pages([&](Database& /*db*/) { cursor_.note(unseen); });
    }
    cursor_.require_selected_step();
    if (connected_) send_end();
  }

 private:
  /// Short steps then go out several at a time, and a short run all at once, each read once. The
  /// run's end waits for nothing.
  void let_changes_gather() { await_readable(request_, end_watch_.fd(), kGatheringTime); }

  template <typename Event>
  void emit(const Event& event) {
    connected_ = connected_ && write_json_line(sink_, event);
  }

  /// The first page is of the snapshot in which `note` tells the cursor what is new.
  void send_pages(const std::function<void(Database&)>& note) {
    send(services_.readers.read([&](Database& db) {
      note(db);
      return cursor_.read_page(db);
    }));
    while (connected_ && cursor_.has_more()) {
      send(services_.readers.read_page([&](Database& db) { return cursor_.read_page(db); }));
    }
  }

  void send_end() {
    const EndEvent<RunView> end{read_run(services_, request_, run_)};
    try {
      emit(end);
    } catch (const std::exception& error) {
      // No `error` event can follow half a line. The client finds the stream cut, and asks again.
      log_event("stream_failed", {{"message", error.what()}});
    }
  }

  void send(const StreamUpdate& pass) {
    for (const RunRecord& run : pass.runs) {
      if (run.key == run_ || !has_ended(run.status)) emit(RunEvent{run_summary(run)});
    }
    for (const StreamItem& item : pass.items) {
      item.attempt != nullptr ? send_attempt(*item.step, *item.attempt) : send_step(*item.step);
    }
    for (const RunRecord& run : pass.runs) {
      if (run.key != run_ && has_ended(run.status)) emit(RunEvent{run_summary(run)});
    }
  }

  void send_step(const StreamedStep& step) {
    const auto latest = std::span(step.attempts).last(step.attempts.empty() ? 0 : 1);
    emit(StepEvent{step_view(step.run_id, step.row, latest)});
  }

  void send_attempt(const StreamedStep& step, const AttemptRecord& attempt) {
    const auto [open, fresh] = logs_.try_emplace(attempt.key);
    if (fresh) {
      emit(AttemptStartedEvent{.attempt = number_of(attempt.key),
                               .number = attempt.number,
                               .max_attempts = step.row.max_attempts,
                               .run_id = step.run_id.text,
                               .step_id = number_of(step.row.key),
                               .step = step.label,
                               .item = item_in_short(step.row),
                               .prefixed = step.concurrent});
    }
    const bool running = attempt.status == AttemptStatus::kRunning;
    std::unique_ptr<LogReader>& log = open->second;
    if (with_output_ && !log && (!running || step.log_has_grown)) {
      log = open_attempt_log(services_, attempt);
      if (log && with_times_) log->split_by_time();
      if (log && with_mask_lines_) {
        log->reveal_mask_lines(services_.engine.vault().mask_line_keys());
      }
    }
    if (log && !send_output(attempt, *log, running && follow_)) unfinished_.insert(step.row.key);
    if (running) return;
    logs_.erase(open);
    emit(AttemptEndedEvent{number_of(attempt.key), number_of(step.row.key), attempt_view(attempt)});
  }

  /// False where it stopped to give others their turn.
  bool send_output(const AttemptRecord& attempt, LogReader& log, bool take_turns) {
    for (std::size_t sent = 0; connected_ && (!take_turns || sent < kOutputBytesATurn);) {
      const auto chunk = log.next();
      if (!chunk) return true;
      OutputEvent output{number_of(attempt.key),
                         chunk->stream == OutputStream::kStdout ? "stdout" : "stderr",
                         chunk->bytes.size()};
      if (with_times_ && chunk->time) output.time = *chunk->time;
      emit(output);
      connected_ = connected_ && sink_.write(chunk->bytes);
      sent += chunk->bytes.size();
    }
    return false;
  }

  Services& services_;
  const Request& request_;
  Sink& sink_;
  RunKey run_;
  bool follow_;
  bool with_output_;
  bool with_mask_lines_;
  bool at_once_;
  bool with_times_;
  bool connected_ = true;
  StreamCursor cursor_;
  Watch watch_;
  Watch end_watch_;
  std::map<AttemptKey, std::unique_ptr<LogReader>> logs_;  ///< Of the attempts under way.
  std::set<StepKey> unfinished_;
};

}  // namespace

Response stream_events(const Request& request, std::function<void(Sink&)> produce, int status) {
  return Response::streamed(
      [&request, produce = std::move(produce)](Sink& sink) {
        try {
          produce(sink);
        } catch (const std::exception&) {
          const Error error = error_of_current_exception(request);
          write_json_line(sink, ErrorEvent{error_text(error), http_status(error.kind())});
        }
      },
      status);
}

void stream_run(Services& services, const Request& request, RunKey run, Sink& sink) {
  RunStream(services, request, run, sink).send_all();
}

std::unique_ptr<LogReader> open_attempt_log(Services& services, const AttemptRecord& attempt) {
  if (attempt.log_inline) {
    return read_inline_log(services.readers.read(
        [&](Database& db) { return store::get_inline_log(db, attempt.key).bytes; }));
  }
  const bool in_file = attempt.log_in_file || attempt.status == AttemptStatus::kRunning;
  if (!in_file || !attempt.executor) return nullptr;
  return services.logs.open(attempt.id(), *attempt.executor);
}

}  // namespace flow
