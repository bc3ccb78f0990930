#pragma once

#include <map>
#include <optional>
#include <vector>

#include "daemon/base/instant.hpp"
#include "daemon/engine/operation.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// The commands that wait for each budget, in order of arrival. They live in memory alone: no run
/// exists yet, and after a crash each caller asks again.
class SlotQueue {
 public:
  /// `retry_at` is when time alone may let it in.
  void park(BudgetKey budget, Operation command, std::optional<Instant> retry_at);
  std::optional<Operation> take_first(BudgetKey budget);
  std::optional<Operation> take(std::uint64_t ticket);
  void make_all_due();

  [[nodiscard]] std::vector<BudgetKey> budgets() const;
  [[nodiscard]] std::vector<BudgetKey> budgets_due(Instant now) const;
  [[nodiscard]] std::optional<Instant> next_due() const;

 private:
  using Place = std::pair<WallTime, std::uint64_t>;
  struct Line {
    std::map<Place, Operation> commands;
    std::optional<Instant> retry_at;  ///< Of its first.
  };

  Operation remove(BudgetKey budget, Place place);

  std::map<BudgetKey, Line> lines_;
  std::map<std::uint64_t, std::pair<BudgetKey, Place>> tickets_;
};

}  // namespace flow
