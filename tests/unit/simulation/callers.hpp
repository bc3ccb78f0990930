#pragma once

#include "daemon/engine/runs/create_run.hpp"
#include "tests/unit/simulation/world.hpp"

namespace flow::test {

/// What users and other systems ask of the daemon. Each function sends one random request.
class Callers {
 public:
  Callers(Dice& dice, World& world) : dice_(dice), world_(world) {}

  void apply(int flow);
  void apply_any() { apply(dice_.below(kSimulatedFlows)); }
  void start_run();
  void retry_run();
  void give_up_waiting();
  void cancel();
  void cancel_request();
  void size_pools();
  void cut_runner_off();
  void finish_leased_command();
  void finish_leased_commands();
  void signal();
  void decide();
  void send_event();
  void post_hook();
  void replay_delivery();
  void prune();

  void remove_triggers();
  /// Signals and approves all that waits.
  void let_everything_go_on();

 private:
  /// Nothing where no run has ended, or none is in flight.
  const Model::Run* pick_run(bool ended);
  void ask_for_run(std::function<void(Transaction&, RunRequest&)> aim);
  void send(std::function<void(Transaction&)> work);
  void report_end(Runners::Runner& runner, int code);

  Dice& dice_;
  World& world_;
};

}  // namespace flow::test
