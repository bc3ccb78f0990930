#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "daemon/engine/clock.hpp"
#include "daemon/executors/executor.hpp"

// The engine's two seams, for tests.
namespace flow::test {

struct FakeClock final : Clock {
  WallTime wall_time = parse_time("2030-01-01T00:00:00Z");
  Duration up = std::chrono::hours(1);
  std::string boot = "first";

  [[nodiscard]] WallTime wall() const override { return wall_time; }
  [[nodiscard]] Duration uptime() const override { return up; }
  [[nodiscard]] std::string boot_id() const override { return boot; }

  void pass(Duration time) {
    wall_time += time;
    up += time;
  }
};

/// Runs nothing: a test says how each attempt ends. Like supervisors, it outlives an engine, and
/// ends attempts at their deadlines.
struct FakeExecutor final : Executor {
  struct Running {
    AttemptSpec spec;
    Duration since;
  };

  explicit FakeExecutor(const FakeClock& time) : clock(time) {}

  const FakeClock& clock;
  std::map<AttemptId, Running> running;
  std::map<AttemptId, AttemptResult> results;  ///< Until forgotten.
  std::vector<AttemptSpec> started;
  std::vector<SandboxId> closed;
  std::vector<SandboxId> releasing;
  std::vector<ExecutorEvent> events;
  bool releases_at_once = true;
  bool cancels_at_once = true;

  [[nodiscard]] ExecutorTraits traits(ExecutorKind kind) const override {
    return {kind == ExecutorKind::kLocal, kind == ExecutorKind::kSlurm, "/sandboxes/"};
  }

  void watch_host(HostId /*host*/, const RunId& /*run*/) override {}

  void recover(const std::vector<Orphan>& orphans,
               const std::vector<SandboxId>& /*open*/) override {
    events.clear();
    for (const Orphan& orphan : orphans) {
      if (results.contains(orphan.id)) {
        events.emplace_back(AttemptEnded{orphan.id, results.at(orphan.id)});
      } else if (!orphan.same_boot) {
        end(orphan.id, {.ending = Ending::kLost});
      } else if (!running.contains(orphan.id)) {
        events.emplace_back(AttemptUnstarted{orphan.id});
      }
    }
  }

  void start(AttemptSpec spec) override {
    started.push_back(spec);
    running[started.back().id] = {std::move(spec), clock.up};
  }

  void cancel(const AttemptId& id, bool force) override {
    if (running.contains(id) && (force || cancels_at_once)) end(id, {.ending = Ending::kCancelled});
  }

  void forget(const AttemptId& id) override { results.erase(id); }
  void discard(const SandboxId& id) override { closed.push_back(id); }

  void release(const SandboxId& id) override {
    releasing.push_back(id);
    if (releases_at_once) finish_releases();
  }

  [[nodiscard]] int event_fd() const override { return -1; }
  std::vector<ExecutorEvent> take_events() override { return std::exchange(events, {}); }

  void end(const AttemptId& id, AttemptResult result) {
    result.inline_log = result.inline_log.value_or("");
    events.emplace_back(AttemptEnded{id, result});
    results[id] = std::move(result);
    running.erase(id);
  }

  void finish_releases() {
    for (const SandboxId& id : std::exchange(releasing, {})) {
      for (const auto& [attempt, state] : std::map(running)) {
        if (state.spec.sandbox == id) end(attempt, {.ending = Ending::kSandboxExpired});
      }
      closed.push_back(id);
      events.emplace_back(SandboxReleased{id, {"server (pid 7)"}});
    }
  }

  /// The uptime at which an attempt is ended, and how.
  static std::pair<Duration, Ending> deadline(const Running& attempt) {
    const auto at = [&](Duration limit) {
      return limit > Duration::zero() ? attempt.since + limit : Duration::max();
    };
    return std::min(std::pair(at(attempt.spec.timeout), Ending::kTimedOut),
                    std::pair(at(attempt.spec.sandbox_remaining), Ending::kSandboxExpired));
  }

  [[nodiscard]] Duration next_deadline() const {
    Duration next = Duration::max();
    for (const auto& [id, attempt] : running) next = std::min(next, deadline(attempt).first);
    return next;
  }

  void enforce_deadlines() {
    for (const auto& [id, attempt] : std::map(running)) {
      const auto [time, ending] = deadline(attempt);
      if (time <= clock.up) end(id, {.ending = ending});
    }
  }
};

}  // namespace flow::test
