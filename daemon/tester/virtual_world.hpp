#pragma once

#include <functional>
#include <map>
#include <optional>

#include "daemon/engine/engine.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/executors/executor.hpp"

namespace flow {

class RealCommands;

/// Decides what the world does for the engine.
class Director : public ChildChooser {
 public:
  struct Pretence {
    static constexpr Duration kForEver = Duration::max();

    Duration takes{};
    AttemptResult result;
  };

  /// Nothing where the command is really to run.
  virtual std::optional<Pretence> pretend(const AttemptSpec& spec) = 0;
  [[nodiscard]] virtual bool is_server(const AttemptId& id) const = 0;
  /// With the end of its output.
  virtual void really_ended(const AttemptId& id, const std::string& output) = 0;
};

/// The real engine, in memory, where time passes only when there is nothing else to do. It stands
/// still while a real command runs, unless that is a service's server.
class VirtualWorld final : private Clock, private Executor, private ChildChooser {
 public:
  /// Thrown once `stop` is readable.
  struct Stopped : std::exception {};

  VirtualWorld(RealCommands& real, int stop);

  /// Sets the date back to `beginning`. The director must last as long as this is used.
  void begin_case(Director& director);
  /// Since the case began.
  [[nodiscard]] Duration elapsed() const { return uptime_ - case_began_; }
  [[nodiscard]] static WallTime beginning();

  Engine& engine() { return engine_; }

  /// Commits `work`, or throws its error.
  void commit(const std::function<void(Transaction&)>& work);
  void after(Duration delay, std::function<void()> action);

  /// Does one piece of what can be done without time passing. False where there is none.
  bool work();
  /// Lets time pass to the next timer or action, but not beyond `until`, which counts like
  /// `elapsed`. False where nothing would ever happen.
  bool pass_time(std::optional<Duration> until);

 private:
  [[nodiscard]] WallTime wall() const override { return beginning() + elapsed(); }
  [[nodiscard]] Duration uptime() const override { return uptime_; }
  [[nodiscard]] std::string boot_id() const override { return "virtual"; }

  [[nodiscard]] ExecutorTraits traits(ExecutorKind kind) const override;
  void recover(const std::vector<Orphan>& /*orphans*/,
               const std::vector<SandboxId>& /*open*/) override {}
  void watch_host(HostId /*host*/, const RunId& /*run*/) override {}
  void start(AttemptSpec spec) override;
  void cancel(const AttemptId& id, bool force) override;
  void forget(const AttemptId& /*id*/) override {}
  void release(const SandboxId& id) override;
  void discard(const SandboxId& id) override;
  [[nodiscard]] int event_fd() const override { return -1; }
  std::vector<ExecutorEvent> take_events() override;

  std::optional<Target> child_instead(Transaction& tx, const ActiveStep& step) override {
    return director_->child_instead(tx, step);
  }

  void end(const AttemptId& id, AttemptResult result);
  void take_real_events();
  void poll_outside(bool waits) const;

  RealCommands& real_;
  int stop_;
  Director* director_ = nullptr;
  Duration uptime_ = std::chrono::hours(1);
  Duration case_began_ = uptime_;
  std::multimap<Duration, std::function<void()>> agenda_;  ///< By uptime.
  std::map<AttemptId, SandboxId> pretending_;
  std::vector<ExecutorEvent> events_;
  std::exception_ptr fault_;  ///< From a call of the engine's, which must not throw.
  Engine engine_;
};

}  // namespace flow
