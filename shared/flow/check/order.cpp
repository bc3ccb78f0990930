#include "shared/flow/check/order.hpp"

#include <algorithm>
#include <bitset>
#include <span>

namespace flow {
namespace {

/// From the top-level step down to the step itself.
std::vector<const Step*> lineage_of(const Step* step) {
  std::vector<const Step*> lineage;
  for (; step != nullptr; step = step->group) lineage.push_back(step);
  std::ranges::reverse(lineage);
  return lineage;
}

/// For each top-level step, the first that can start after it, going on and back through `next`.
std::vector<std::size_t> earliest_followers(const Flow& flow) {
  std::vector<std::size_t> earliest(flow.steps.size());
  std::size_t lowest = flow.steps.size();
  for (std::size_t at = flow.steps.size(); at-- > 0;) {
    lowest = std::min(lowest, at + 1);
    for (const std::string& name : flow.steps[at].next) {
      lowest = std::min(lowest, flow.steps_by_name.at(name)->position);
    }
    earliest[at] = lowest;
  }
  for (std::size_t& first : earliest) {
    if (first < earliest.size()) first = std::min(first, earliest[first]);
  }
  return earliest;
}

bool can_follow(const Step& reader, const Step& writer, const std::vector<std::size_t>& earliest) {
  if (writer.in_finally) return reader.in_finally && writer.position < reader.position;
  return reader.in_finally || earliest[writer.position] <= reader.position;
}

constexpr std::size_t kWritersPerPass = 1024;

/// One pass over a group in the order of its needs finds who waits for each of many writers.
void answer_in_one_pass(const std::vector<const Step*>& sorted, std::span<OrderQuestion*> batch) {
  std::vector<std::bitset<kWritersPerPass>> waits_for(sorted.size());
  for (std::size_t bit = 0; bit < batch.size(); ++bit)
    waits_for[batch[bit]->writer->position].set(bit);
  for (const Step* step : sorted) {
    for (const std::size_t needed : step->needs) waits_for[step->position] |= waits_for[needed];
  }
  for (std::size_t bit = 0; bit < batch.size(); ++bit) {
    if (waits_for[batch[bit]->reader->position][bit])
      batch[bit]->answer = OrderQuestion::Answer::kEarlier;
  }
}

void answer_within_group(const FlowDraft& draft, const Step& group,
                         std::span<OrderQuestion*> open) {
  const std::vector<Step>& steps = std::get<ParallelAction>(group.action).steps;
  std::vector<const Step*> sorted(steps.size());
  for (const Step& step : steps) sorted[draft.origins[step.index].rank] = &step;
  for (std::size_t done = 0; done < open.size(); done += kWritersPerPass) {
    answer_in_one_pass(sorted, open.subspan(done, std::min(kWritersPerPass, open.size() - done)));
  }
}

}  // namespace

void answer_order_questions(const FlowDraft& draft, std::vector<OrderQuestion>& questions) {
  const std::vector<std::size_t> earliest = earliest_followers(draft.flow);
  std::map<const Step*, std::vector<OrderQuestion*>> open_by_group;
  for (OrderQuestion& question : questions) {
    const auto readers = lineage_of(question.reader);
    const auto writers = lineage_of(question.writer);
    if (can_follow(*readers.front(), *writers.front(), earliest)) continue;
    const auto [reader, writer] = std::ranges::mismatch(readers, writers);
    if (reader == readers.begin() || reader == readers.end() || writer == writers.end()) {
      question.answer = OrderQuestion::Answer::kLater;
    } else if (!draft.has_cycle &&
               !std::ranges::binary_search((*reader)->needs, (*writer)->position)) {
      question = {
          .reader = *reader, .writer = *writer, .answer = OrderQuestion::Answer::kUnordered};
      open_by_group[(*reader)->group].push_back(&question);
    }
  }
  for (auto& [group, open] : open_by_group) answer_within_group(draft, *group, open);
}

}  // namespace flow
