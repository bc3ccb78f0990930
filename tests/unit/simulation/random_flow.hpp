#pragma once

#include <map>
#include <string>
#include <vector>

#include "shared/base/time.hpp"
#include "tests/unit/simulation/dice.hpp"

namespace flow::test {

/// They are f0, f1, ..., and each may have later ones as children.
inline constexpr int kSimulatedFlows = 3;

inline constexpr Duration kSimulatedDebounce = std::chrono::seconds(4);

/// What the model holds a step to. Zero means no limit.
struct StepPlan {
  int attempts = 0;
  int members_at_once = 0;
  int items_at_once = 0;
  Duration wait{};  ///< A sleep's length, or the timeout of a pause or approval.
  bool may_fail = false;
  bool pooled = false;
  bool in_finally = false;
  std::string needs;
  std::string next;
};

/// A definition, and what it means, known without the product's loader.
struct FlowPlan {
  std::string text;
  int max_concurrent = 0;
  int max_in_window = 0;
  Duration window{};
  Duration cooldown{};
  bool split_by_target = false;
  bool has_finally = false;
  std::string policy = "refuse";

  [[nodiscard]] bool has_limits() const {
    return max_concurrent > 0 || max_in_window > 0 || cooldown > Duration::zero();
  }
};

struct Plans {
  std::vector<FlowPlan> flows;            ///< A definition's `description` is its place here.
  std::map<std::string, StepPlan> steps;  ///< No two definitions share a step's name.

  /// For a step's name, with or without an item's index.
  [[nodiscard]] const StepPlan& step(const std::string& name) const {
    return steps.at(name.substr(0, name.find('[')));
  }
};

/// Invents a new version of the flow with this number, and gives its text.
std::string invent_flow(Dice& dice, Plans& plans, int number, WallTime now);

}  // namespace flow::test
