#pragma once

#include "daemon/triggers/kinds/event.hpp"
#include "daemon/triggers/registry.hpp"
#include "daemon/triggers/replay.hpp"
#include "daemon/triggers/triggers.hpp"
#include "daemon/triggers/views.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {

/// The clock starts at 2030-01-01T00:00:00Z.
class TriggerRig : public EngineRig {
 public:
  TriggerRig() { start_daemon_after(Duration::zero()); }

  void start_daemon_after(Duration down) {
    clock.pass(down);
    extensions = {&triggers_.emplace(home(), false, clock)};
    restart();
  }

  /// A flow that ends at once, unless `rest` gives it steps.
  Json declare(const std::string& name, const std::string& triggers, const std::string& rest = "") {
    const bool has_steps = rest.contains("steps:");
    return apply("name: " + name + "\ntriggers: [" + triggers + "]\n" + rest +
                 (has_steps ? "" : "\nsteps: [{sleep_seconds: 1ms}]"));
  }

  Json trigger(const std::string& name) {
    return commit(
        [&](Transaction& tx) { return trigger_json(tx.db, find_trigger(tx.db, org, name)); });
  }

  template <typename Change>
  Trigger change(const std::string& name, Change how) {
    return commit([&](Transaction& tx) {
      Trigger found = Trigger::load(find_trigger(tx.db, org, name));
      how(tx, found);
      return found;
    });
  }

  /// Oldest first.
  Json deliveries() {
    return commit([&](Transaction& tx) {
      Json all = Json::array();
      for (const auto& row : store::list_deliveries(tx.db, {.org = org, .limit = 1000})) {
        all.insert(all.begin(), Json(delivery_view(tx.db, row)));
      }
      return all;
    });
  }

  /// Such as "a:started b:refused".
  std::string history() {
    std::string text;
    for (const Json& delivery : deliveries()) {
      text += ' ' + json_as_text(delivery["flow"]) + ':' + json_as_text(delivery["outcome"]);
    }
    return text.erase(0, 1);
  }

  Receipt send(const char* event) {
    const Inbound message = parse_event(org, Json::parse(event));
    return commit([&](Transaction& tx) { return receive_event(tx, message); });
  }

  Firing replay(int delivery) {
    return commit([&](Transaction& tx) {
      return replay_delivery(tx, find_delivery(tx.db, org, std::to_string(delivery)));
    });
  }

 private:
  std::optional<Triggers> triggers_;
};

inline constexpr const char* kOneAtATime =
    "run_limits: {max_concurrent_runs: 1}\nsteps: [{run: x}]";

}  // namespace flow::test
