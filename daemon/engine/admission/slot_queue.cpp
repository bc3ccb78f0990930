#include "daemon/engine/admission/slot_queue.hpp"

namespace flow {

void SlotQueue::park(BudgetKey budget, Operation command, std::optional<Instant> retry_at) {
  const SlotWait& wait = command.wait.value();
  const Place place{wait.since, wait.ticket};
  Line& line = lines_[budget];
  tickets_[wait.ticket] = {budget, place};
  line.commands.emplace(place, std::move(command));
  if (line.commands.begin()->first == place) line.retry_at = retry_at;
}

std::optional<Operation> SlotQueue::take_first(BudgetKey budget) {
  const auto line = lines_.find(budget);
  if (line == lines_.end()) return std::nullopt;
  return remove(budget, line->second.commands.begin()->first);
}

std::optional<Operation> SlotQueue::take(std::uint64_t ticket) {
  const auto found = tickets_.find(ticket);
  if (found == tickets_.end()) return std::nullopt;
  return remove(found->second.first, found->second.second);
}

Operation SlotQueue::remove(BudgetKey budget, Place place) {
  Line& line = lines_.at(budget);
  // The next in line may run another version, with other limits, so it is due to be asked.
  if (line.commands.begin()->first == place) line.retry_at = Instant{};
  Operation command = std::move(line.commands.extract(place).mapped());
  tickets_.erase(place.second);
  if (line.commands.empty()) lines_.erase(budget);
  return command;
}

void SlotQueue::make_all_due() {
  for (auto& [budget, line] : lines_) line.retry_at = Instant{};
}

std::vector<BudgetKey> SlotQueue::budgets() const {
  std::vector<BudgetKey> all;
  all.reserve(lines_.size());
  for (const auto& [budget, line] : lines_) all.push_back(budget);
  return all;
}

std::vector<BudgetKey> SlotQueue::budgets_due(Instant now) const {
  std::vector<BudgetKey> due;
  for (const auto& [budget, line] : lines_) {
    if (line.retry_at && *line.retry_at <= now) due.push_back(budget);
  }
  return due;
}

std::optional<Instant> SlotQueue::next_due() const {
  std::optional<Instant> next;
  for (const auto& [budget, line] : lines_) next = earlier_of(next, line.retry_at);
  return next;
}

}  // namespace flow
