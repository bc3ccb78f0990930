#pragma once

#include <map>
#include <set>

#include "tests/support/fakes.hpp"

namespace flow::test {

/// Thrown through the engine, as if its process were killed there.
struct Crash {};

/// The processes under a daemon, which outlive it. Orders take effect only when the simulation
/// says, so that anything can come in between. Lists keep the order of arrival, as run ids are
/// random and a seed must replay.
class Machine final : public Executor {
 public:
  struct Process : FakeExecutor::Running {
    bool cancelled = false;
  };

  /// An attached flowctl.
  struct Host {
    enum class State : std::uint8_t { kAlive, kKilled, kRebooted };
    State state = State::kAlive;
    std::optional<RunId> run;
    bool watched = false;  ///< By the present daemon.
  };

  FakeClock clock;
  Duration elapsed{};  ///< True time, whatever the clocks say.
  std::vector<Process> processes;
  std::vector<Host> hosts;        ///< The first has the id 1.
  std::set<SandboxId> leftovers;  ///< Sandboxes in which a step that has ended left a process.
  std::vector<SandboxId> releasing;
  std::map<AttemptId, AttemptResult> results;  ///< As they truly were.
  std::vector<ExecutorEvent> events;
  int effects_until_crash = 0;  ///< Zero means never.

  /// A place at which the daemon can die.
  void brink();

  void end(std::size_t process, AttemptResult result);
  HostId add_host();
  void kill_host(std::size_t host);
  void carry_out_cancels();
  void carry_out_releases();
  [[nodiscard]] Duration time_to_deadline() const;
  /// Ends the processes whose deadlines pass.
  void pass(Duration time);
  /// Nothing that a supervisor wrote is synced, so a power cut may take the results too.
  void reboot(bool results_survive);

  [[nodiscard]] ExecutorTraits traits(ExecutorKind kind) const override {
    return {kind == ExecutorKind::kLocal, kind == ExecutorKind::kSlurm, "/sandboxes/"};
  }

  void recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open) override;
  void watch_host(HostId id, const RunId& run) override;
  void start(AttemptSpec spec) override;
  void cancel(const AttemptId& id, bool force) override;
  void forget(const AttemptId& id) override;
  void release(const SandboxId& id) override;
  void discard(const SandboxId& id) override;
  [[nodiscard]] int event_fd() const override { return -1; }
  std::vector<ExecutorEvent> take_events() override { return std::exchange(events, {}); }

 private:
  template <typename Ends>
  void end_each(Ends ending_of);
  Host& host(HostId id) { return hosts.at(number_of(id) - 1); }
  void tell_if_gone(Host& host);
  [[nodiscard]] std::set<SandboxId> inhabited() const;

  std::set<AttemptId> ever_started_;
  std::set<AttemptId> on_disk_;
};

}  // namespace flow::test
