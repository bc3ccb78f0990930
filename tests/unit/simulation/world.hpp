#pragma once

#include <functional>
#include <memory>

#include "daemon/engine/engine.hpp"
#include "daemon/triggers/triggers.hpp"
#include "shared/base/error.hpp"
#include "tests/unit/simulation/line_model.hpp"
#include "tests/unit/simulation/model.hpp"
#include "tests/unit/simulation/pool_model.hpp"
#include "tests/unit/simulation/runners.hpp"
#include "tests/unit/simulation/store_faults.hpp"

namespace flow::test {

/// A caller's request. Like flowctl, the caller sends it again to each new daemon until it has an
/// answer.
struct Call {
  std::function<void(Transaction&, Call&)> work;
  bool waits_for_slot = false;
  std::uint64_t number = 0;
  int times_sent = 0;
  std::optional<Claim> claim;  ///< Set by `work`, before it asks for a run.
};

/// A daemon on a simulated machine, its callers, and the model that watches both.
class World {
 public:
  World(std::int64_t workers, std::int64_t slice, Tally& tally);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  Plans plans;
  Machine machine;
  Model model;
  LineModel lines;
  PoolModel pools{plans};
  Runners runners;
  StoreFaults faults;
  bool fault_kills = false;             ///< The daemon dies at the next storage fault.
  std::map<std::uint64_t, Call> calls;  ///< Those with no answer yet.

  /// The next `settle` takes it, in one batch with whatever else has happened.
  void send(Call call);
  /// From the work of a call whose caller waits with its request.
  void attend(Transaction& tx, const RunId& request);
  [[nodiscard]] std::size_t count_attached() const { return attached_.size(); }
  void give_up(std::size_t caller);
  /// Turns the engine for as long as its real loop would wake, and starts it again if it dies.
  void settle();
  /// Stops at each alarm and deadline.
  void advance(Duration time);
  void kill_daemon();
  /// Until the next alarm or deadline.
  [[nodiscard]] Duration quiet_time() const;
  /// That the database is whole, and the engine has met nothing that it did not expect.
  void check_home();

 private:
  void start_daemon();
  void post(Call& call);
  void answer(const Call& call, const std::exception_ptr& error);
  [[nodiscard]] Duration time_to_alarm() const;
  [[nodiscard]] bool would_wake() const;
  void turn();
  void catch_up();
  void check_refusal(const Call& call, const Error& refusal);

  std::int64_t workers_;
  std::int64_t slice_;
  Tally& tally_;
  Home home_;
  std::unique_ptr<Database> reader_;
  std::unique_ptr<Triggers> triggers_;
  std::unique_ptr<Engine> engine_;
  std::vector<RunId> attached_;
  std::map<RunId, Attendant> attendants_;  ///< Of the present daemon.
  std::uint64_t calls_made_ = 0;
  std::vector<std::pair<std::uint64_t, std::exception_ptr>> answers_;
};

}  // namespace flow::test
