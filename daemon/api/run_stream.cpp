#include "daemon/api/run_stream.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/api/attempt_log.hpp"
#include "daemon/api/await.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/stream_cursor.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/store/readers.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/http_status.hpp"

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
        cursor_(run, request.query("step")),
        watch_(services.engine.changes(), run, Watch::Detail::kEverything),
        end_watch_(services.engine.changes(), run, Watch::Detail::kEndOnly) {}

  void send_all() {
    StreamUpdate pass = services_.readers.read([&](Database& db) { return cursor_.read_all(db); });
    bool ended = pass.ended;
    send(pass);
    if (follow_ && !ended) free_callers_worker(services_, request_);
    while (follow_ && !ended) {
      if (!connected_ || !sink_.flush()) return;
      if (unfinished_.empty()) let_changes_gather();
      if (unfinished_.empty() && await_readable(request_, watch_.fd()) != Awaited::kReady) return;
      Unseen unseen = watch_.take();
      unseen.grown_logs.merge(std::exchange(unfinished_, {}));
      ended = unseen.ended;
      pass = services_.readers.read([&](Database& db) { return cursor_.read(db, unseen); });
      send(pass);
    }
    cursor_.require_selected_step();
    emit("end", {{"run", read_run(services_, request_, run_)}});
  }

 private:
  /// Short steps then go out several at a time, each read once. The run's end waits for nothing.
  void let_changes_gather() { await_readable(request_, end_watch_.fd(), kGatheringTime); }

  void emit(const char* name, Json event) {
    connected_ = connected_ && write_event(sink_, name, std::move(event));
  }

  void send(const StreamUpdate& pass) {
    for (const RunRecord& run : pass.runs) {
      if (run.key == run_ || !has_ended(run.status)) send_run(run);
    }
    for (const StreamItem& item : pass.items) {
      item.attempt != nullptr ? send_attempt(*item.step, *item.attempt) : send_step(*item.step);
    }
    for (const RunRecord& run : pass.runs) {
      if (run.key != run_ && has_ended(run.status)) send_run(run);
    }
  }

  void send_run(const RunRecord& run) {
    Json event;
    event["run"] = run_summary(run);
    emit("run", std::move(event));
  }

  void send_step(const StreamedStep& step) {
    Json event;
    Json& json = event["step"] = step_summary(step.run_id, step.row);
    if (!step.attempts.empty() && !step.attempts.back().is_condition()) {
      json["attempts"].push_back(attempt_json(step.attempts.back()));
    }
    emit("step", std::move(event));
  }

  void send_attempt(const StreamedStep& step, const AttemptRecord& attempt) {
    const auto [open, fresh] = logs_.try_emplace(attempt.key);
    if (fresh) {
      Json event;
      event["attempt"] = number_of(attempt.key);
      event["number"] = attempt.number;
      event["max_attempts"] = step.row.max_attempts;
      event["run_id"] = step.run_id.text;
      event["step_id"] = number_of(step.row.key);
      event["step"] = step.label;
      event["prefixed"] = step.concurrent;
      emit("attempt_started", std::move(event));
    }
    const bool running = attempt.status == AttemptStatus::kRunning;
    std::unique_ptr<LogReader>& log = open->second;
    if (with_output_ && !log && (!running || step.log_has_grown)) {
      log = open_attempt_log(services_, attempt);
      if (log && with_mask_lines_) {
        log->reveal_mask_lines(services_.engine.vault().mask_line_keys());
      }
    }
    if (log && !send_output(attempt, *log, running && follow_)) unfinished_.insert(step.row.key);
    if (running) return;
    logs_.erase(open);
    Json event;
    event["attempt"] = number_of(attempt.key);
    event["step_id"] = number_of(step.row.key);
    event["result"] = attempt_json(attempt);
    emit("attempt_ended", std::move(event));
  }

  /// False where it stopped to give others their turn.
  bool send_output(const AttemptRecord& attempt, LogReader& log, bool take_turns) {
    for (std::size_t sent = 0; connected_ && (!take_turns || sent < kOutputBytesATurn);) {
      const auto chunk = log.next();
      if (!chunk) return true;
      const std::string head = fmt::format(
          "{{\"event\":\"output\",\"attempt\":{},\"stream\":\"{}\",\"bytes\":{}}}\n",
          number_of(attempt.key), chunk->stream == OutputStream::kStdout ? "stdout" : "stderr",
          chunk->bytes.size());
      connected_ = sink_.write(head) && sink_.write(chunk->bytes);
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
  bool connected_ = true;
  StreamCursor cursor_;
  Watch watch_;
  Watch end_watch_;
  std::map<AttemptKey, std::unique_ptr<LogReader>> logs_;  ///< Of the attempts under way.
  std::set<StepKey> unfinished_;
};

}  // namespace

bool write_event(Sink& sink, const char* name, Json event) {
  event["event"] = name;
  return sink.write(dump_json(event) + '\n');
}

Response stream_events(const Request& request, std::function<void(Sink&)> produce, int status) {
  return Response::streamed(
      [&request, produce = std::move(produce)](Sink& sink) {
        try {
          produce(sink);
        } catch (const std::exception&) {
          const Error error = error_of_current_exception(request);
          Json event = error.to_json();
          event["status"] = http_status(error.kind());
          write_event(sink, "error", std::move(event));
        }
      },
      status);
}

void stream_run(Services& services, const Request& request, RunKey run, Sink& sink) {
  RunStream(services, request, run, sink).send_all();
}

}  // namespace flow
