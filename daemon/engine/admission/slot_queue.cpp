#include "daemon/engine/admission/slot_queue.hpp"

#include <utility>

namespace flow {

void SlotQueue::park(Operation operation, const WaitingLine& line,
                     const std::vector<BudgetKey>& budgets, std::optional<Instant> retry_at) {
  const Arrival arrival = operation.wait.value().arrival;
  const auto place = lines_.try_emplace(line).first;
  tickets_[arrival.ticket] = {line, arrival};
  place->second.operations.emplace(arrival, std::move(operation));
  if (place->second.operations.begin()->first == arrival) set_due(place, retry_at);
  for (const BudgetKey budget : budgets) held_back_by_[budget].insert(line);
}

std::optional<Operation> SlotQueue::take(std::uint64_t ticket) {
  const auto found = tickets_.find(ticket);
  if (found == tickets_.end()) return std::nullopt;
  return remove(lines_.find(found->second.first), found->second.second);
}

std::optional<Operation> SlotQueue::take_due(Instant now) {
  if (due_.empty() || due_.begin()->first > now) return std::nullopt;
  const auto line = lines_.find(due_.begin()->second);
  return remove(line, line->second.operations.begin()->first);
}

Operation SlotQueue::remove(Lines::iterator line, Arrival arrival) {
  auto& operations = line->second.operations;
  // The next in line may run another version, with other limits, so it is due to be asked.
  if (operations.begin()->first == arrival) set_due(line, Instant{});
  Operation operation = std::move(operations.extract(arrival).mapped());
  tickets_.erase(arrival.ticket);
  if (operations.empty()) {
    set_due(line, std::nullopt);
    lines_.erase(line);
  }
  return operation;
}

void SlotQueue::set_due(Lines::iterator line, std::optional<Instant> due) {
  if (const auto before = std::exchange(line->second.due, due)) due_.erase({*before, line->first});
  if (due) due_.emplace(*due, line->first);
}

void SlotQueue::slot_freed(BudgetKey budget) {
  const auto held_back = held_back_by_.extract(budget);
  if (held_back.empty()) return;
  for (const WaitingLine& name : held_back.mapped()) {
    if (const auto line = lines_.find(name); line != lines_.end()) set_due(line, Instant{});
  }
}

void SlotQueue::make_all_due() {
  for (auto line = lines_.begin(); line != lines_.end(); ++line) set_due(line, Instant{});
}

bool SlotQueue::has_anyone_before(const WaitingLine& line, Arrival arrival) const {
  const auto found = lines_.find(line);
  return found != lines_.end() && found->second.operations.begin()->first < arrival;
}

std::optional<Instant> SlotQueue::next_due() const {
  return due_.empty() ? std::nullopt : std::optional(due_.begin()->first);
}

}  // namespace flow
