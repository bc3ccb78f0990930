#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/base/instant.hpp"
#include "daemon/engine/operation.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// Those who wait for one flow, in one organization, with one value of `run_limits.key`.
struct WaitingLine {
  FlowKey flow{};
  std::string org;
  std::optional<std::string> split;

  auto operator<=>(const WaitingLine&) const = default;
};

/// The operations that wait for a slot, in order of arrival. They live in memory alone: no run
/// exists yet, and after a crash each caller asks again.
class SlotQueue {
 public:
  /// Its line is due again when one of `budgets` frees a slot, or at `retry_at`.
  void park(Operation operation, const WaitingLine& line, const std::vector<BudgetKey>& budgets,
            std::optional<Instant> retry_at);
  std::optional<Operation> take(std::uint64_t ticket);
  /// The first of a line that may be able to move.
  std::optional<Operation> take_due(Instant now);

  void slot_freed(BudgetKey budget);
  void make_all_due();

  [[nodiscard]] bool has_anyone_before(const WaitingLine& line, Arrival arrival) const;
  [[nodiscard]] std::optional<Instant> next_due() const;

 private:
  struct Line {
    std::map<Arrival, Operation> operations;
    std::optional<Instant> due;
  };
  using Lines = std::map<WaitingLine, Line>;

  void set_due(Lines::iterator line, std::optional<Instant> due);
  Operation remove(Lines::iterator line, Arrival arrival);

  Lines lines_;
  std::set<std::pair<Instant, WaitingLine>> due_;
  std::map<BudgetKey, std::set<WaitingLine>> held_back_by_;
  std::map<std::uint64_t, std::pair<WaitingLine, Arrival>> tickets_;
};

}  // namespace flow
