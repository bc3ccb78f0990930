#include "tests/unit/simulation/simulation.hpp"

#include <fmt/format.h>

#include "shared/protocol/caller.hpp"
#include "shared/protocol/directive.hpp"
#include "tests/unit/simulation/callers.hpp"

namespace flow::test {
namespace {

using std::chrono::seconds;

constexpr int kMovesInHistory = 100;
constexpr int kMostRoundsToFinish = 2000;

class Simulation {
 public:
  Simulation(std::uint64_t seed, Tally& tally)
      : dice_(seed),
        world_{dice_.one_of({1, 2, 4, 256}),
               dice_.one_of<std::int64_t>({1, 5, 20, Engine::kUsualSlice}), tally},
        tally_(tally) {}

  Story run() {
    try {
      live();
      finish();
    } catch (const Violation& violation) {
      story_.broken_promise = violation.what;
    } catch (const std::exception& error) {
      story_.broken_promise = std::string("Unexpected: ") + error.what();
    }
    for (const FlowPlan& plan : world_.plans.flows) story_.moves += plan.text + '\n';
    return story_;
  }

 private:
  struct Move {
    int weight;
    const char* name;
    std::function<void()> make;
  };

  std::vector<Move> all_moves() {
    return {{18, "start", [this] { callers_.start_run(); }},
            {3, "retry", [this] { callers_.retry_run(); }},
            {1, "give up", [this] { callers_.give_up_waiting(); }},
            {1, "cancel request", [this] { callers_.cancel_request(); }},
            {1, "size pools", [this] { callers_.size_pools(); }},
            {1, "cut a link", [this] { callers_.cut_runner_off(); }},
            {3, "leased command ends", [this] { callers_.finish_leased_command(); }},
            {2, "apply", [this] { callers_.apply_any(); }},
            {4, "cancel", [this] { callers_.cancel(); }},
            {3, "a caller dies", [this] { kill_a_host(); }},
            {4, "signal", [this] { callers_.signal(); }},
            {3, "decide", [this] { callers_.decide(); }},
            {2, "event", [this] { callers_.send_event(); }},
            {2, "hook", [this] { callers_.post_hook(); }},
            {1, "replay", [this] { callers_.replay_delivery(); }},
            {1, "prune", [this] { callers_.prune(); }},
            {26, "commands end", [this] { end_some_commands(); }},
            {5, "cancels land", [this] { world_.machine.carry_out_cancels(); }},
            {5, "releases land", [this] { world_.machine.carry_out_releases(); }},
            {10, "time passes", [this] { world_.advance(random_time()); }},
            {2, "suspend", [this] { world_.machine.pass(random_time()); }},
            {1, "clock step", [this] { step_clock(); }},
            {1, "downtime", [this] { stay_down(); }},
            {1, "reboot", [this] { reboot(); }},
            {4, "crash soon", [this] { world_.machine.effects_until_crash = dice_.between(1, 8); }},
            {4, "storage fault", [this] { break_storage(); }}};
  }

  void live() {
    callers_.size_pools();
    for (int flow = 0; flow < kSimulatedFlows; ++flow) callers_.apply(flow);
    world_.settle();
    std::vector<Move> moves;
    for (const Move& move : all_moves()) moves.insert(moves.end(), move.weight, move);
    for (int count = 0; count < kMovesInHistory; ++count) {
      const Move move = dice_.one_of(moves);
      story_.moves += fmt::format("{} ms, entry {}: {}\n", world_.machine.elapsed.count(),
                                  world_.model.position(), move.name);
      move.make();
      // Otherwise the next move lands in the same batch.
      if (dice_.percent(55)) world_.settle();
    }
  }

  /// Mostly whole seconds, which meet the edges of windows and cooldowns exactly.
  Duration random_time() {
    return Duration(
        dice_.one_of({1, 999, 1000, 1000, 4000, 5000, 10'000, 30'000, 60'000, 600'000}));
  }

  void kill_a_host() {
    if (world_.machine.hosts.empty()) return;
    world_.machine.kill_host(dice_.below(world_.machine.hosts.size()));
    ++tally_["a caller dies"];
  }

  void end_some_commands() {
    Machine& machine = world_.machine;
    for (int count = dice_.between(1, 3); count > 0 && !machine.processes.empty(); --count) {
      const int chosen = dice_.below(machine.processes.size());
      machine.end(chosen, random_result(machine.processes[chosen].spec));
    }
  }

  AttemptResult random_result(const AttemptSpec& spec) {
    const int roll = dice_.below(100);
    if (roll < 3 && is_set(spec.host) && !spec.is_clean_up)
      return {.ending = Ending::kCancelled, .interrupted = true};
    if (roll < 15) return {.code = dice_.one_of({1, 1, 3})};
    if (roll < 20) return {.ending = dice_.one_of({Ending::kLost, Ending::kUnrunnable})};
    if (roll < 22) return {.output = "{not JSON"};
    AttemptResult result{.output = "answer=42\n", .left_processes = dice_.percent(20)};
    const Caller command{.environment = spec.environment};
    const std::string& next = world_.plans.step(std::string(*command.variable("FLOW_STEP"))).next;
    using Kind = Directive::Kind;
    if (!next.empty() && dice_.percent(30)) {
      result.directive = Directive{Kind::kGoto, next}.encode();
    } else if (roll < 37) {
      Directive directive{dice_.one_of({Kind::kFinish, Kind::kFail, Kind::kRetry, Kind::kPause}),
                          "go"};
      if (dice_.percent(50)) directive.duration = seconds(5);
      result.directive = directive.encode();
    }
    return result;
  }

  /// Never more than an hour from the truth, so that no schedule takes it for a correction.
  void step_clock() {
    if (rebooted_at_entry_ == world_.model.position()) return;
    const Duration error = seconds(dice_.one_of({-3600, -60, 0, 60, 3600}));
    world_.machine.clock.wall_time += error - std::exchange(clock_error_, error);
    stepped_at_entry_ = world_.model.position();
    ++tally_["clock step"];
  }

  void stay_down() {
    world_.kill_daemon();
    end_some_commands();
    world_.machine.pass(random_time());
  }

  void reboot() {
    if (stepped_at_entry_ == world_.model.position()) return;
    world_.kill_daemon();
    world_.machine.reboot(dice_.percent(50));
    world_.machine.pass(random_time());
    rebooted_at_entry_ = world_.model.position();
    ++tally_["reboot"];
  }

  void break_storage() {
    if (dice_.percent(50)) {
      world_.faults.commits_to_fail = dice_.between(1, 4);
    } else {
      world_.faults.work_until_failure = dice_.between(1, 40);
    }
    world_.fault_kills = dice_.percent(40);
  }

  [[nodiscard]] bool is_busy() const {
    const auto in_flight = [](const auto& entry) { return !has_ended(entry.second.status); };
    return !world_.calls.empty() || !world_.lines.waiting().empty() ||
           std::ranges::any_of(world_.model.runs(), in_flight);
  }

  /// With no more faults and no cancel, every run must end and every waiter must get its turn.
  void finish() {
    Machine& machine = world_.machine;
    machine.effects_until_crash = world_.faults.commits_to_fail = 0;
    world_.faults.work_until_failure = 0;
    callers_.remove_triggers();
    world_.settle();
    for (int round = 0; is_busy(); ++round) {
      promise(round < kMostRoundsToFinish, "A run or a waiter never finishes");
      const std::int64_t before = world_.model.position();
      machine.carry_out_releases();
      while (!machine.processes.empty()) machine.end(0, {});
      callers_.finish_leased_commands();
      world_.settle();
      if (world_.model.position() != before) continue;
      callers_.let_everything_go_on();
      world_.settle();
      if (machine.processes.empty())
        world_.advance(std::min<Duration>(world_.quiet_time(), seconds(600)));
    }
    world_.check_home();
    story_.moves += fmt::format("All had ended by entry {}\n", world_.model.position());
  }

  Dice dice_;
  World world_;
  Callers callers_{dice_, world_};
  Tally& tally_;
  Story story_;
  Duration clock_error_{};
  // From one boot's last commit to the next one's first, only the wall clock measures time. So a
  // commit must come between a clock step and a reboot.
  std::int64_t stepped_at_entry_ = -1;
  std::int64_t rebooted_at_entry_ = -1;
};

}  // namespace

Story simulate(std::uint64_t seed, Tally& tally) { return Simulation(seed, tally).run(); }

}  // namespace flow::test
