#include "daemon/executors/local/launch_queue.hpp"

#include <utility>

namespace flow {
namespace {

constexpr Duration kRationRound{100};
constexpr std::size_t kLargestRation = 256;

}  // namespace

std::optional<AttemptId> LaunchQueue::next(bool others_than_lone) {
  const bool has_one = !lone_.empty() || (others_than_lone && !waiting_.empty());
  if (!has_one || (rationed_ && allowed_ == 0)) return std::nullopt;
  if (rationed_) --allowed_;
  if (!lone_.empty()) {
    AttemptId id = std::move(lone_.front());
    lone_.pop_front();
    return id;
  }
  const auto queue = waiting_.find(turns_.front());
  turns_.pop_front();
  AttemptId id = std::move(queue->second.front());
  queue->second.pop_front();
  if (queue->second.empty()) {
    waiting_.erase(queue);
  } else {
    turns_.push_back(id.run);
  }
  return id;
}

std::deque<AttemptId>& LaunchQueue::queue_of(const RunId& run) {
  const auto [queue, is_new] = waiting_.try_emplace(run);
  if (is_new) turns_.push_back(run);
  return queue->second;
}

void LaunchQueue::note_shortage() {
  allowed_ = 0;
  next_round_ = 1;
  if (!std::exchange(rationed_, true)) schedule_round();
}

void LaunchQueue::note_room() { ++allowed_; }

void LaunchQueue::schedule_round() {
  timers_.post(
      [this] {
        allowed_ = std::exchange(next_round_, next_round_ * 2);
        rationed_ = allowed_ <= kLargestRation;
        if (rationed_) schedule_round();
      },
      kRationRound);
}

}  // namespace flow
