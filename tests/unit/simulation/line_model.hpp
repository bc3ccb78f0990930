#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/unit/simulation/journal.hpp"
#include "tests/unit/simulation/model.hpp"

namespace flow::test {

/// The promises of the waiting line and its policies. Everything throws Violation.
class LineModel {
 public:
  LineModel(const Model& model, const Plans& plans, const Machine& machine, Tally& tally)
      : model_(model), plans_(plans), machine_(machine), tally_(tally) {}

  /// Each entry, before the model has seen it.
  void observe(const Entry& entry);
  /// After each turn of the engine.
  void check_turn() const;
  void check_rest() const;

  /// Attached callers have yet to find the new daemon.
  void note_restart();
  void note_departure(const std::string& id);

  [[nodiscard]] bool is_waiting(const std::string& id) const;
  [[nodiscard]] bool has_anyone_like(const Claim& claim) const;
  [[nodiscard]] std::vector<std::string> waiting() const;

 private:
  struct Waiter {
    std::string id;
    Claim claim;
    bool attached = false;
    bool follows_current = false;
    bool debounced = false;
    Duration since{};
    bool may_be_absent = false;
    /// Its flow has gained or lost its `key`, so it may still stand in its old line.
    bool moved = false;
  };

  void join(const Entry& entry);
  void leave(const std::string& id);
  void admit(const Entry& entry);
  void follow_version(const Entry& entry);
  void check_first(const Waiter& first) const;
  [[nodiscard]] bool share_line(const Waiter& waiter, const Claim& claim) const;

  const Model& model_;
  const Plans& plans_;
  const Machine& machine_;
  Tally& tally_;
  std::vector<Waiter> waiters_;  ///< In order of arrival.
  /// The last to leave, and those that it left behind it, in case it now becomes a run.
  Waiter leaver_;
  std::size_t place_of_leaver_ = 0;
  std::vector<Waiter> superseded_;  ///< Until the newcomer has joined.
  Duration daemon_start_{};
};

}  // namespace flow::test
