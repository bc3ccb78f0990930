#include <fmt/format.h>

#include <algorithm>

#include "shared/flow/keys.hpp"
#include "shared/flow/read/draft.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

class StepLinker {
 public:
  explicit StepLinker(FlowDraft& draft) : draft_(draft), flow_(draft.flow) {}

  void link() {
    place(flow_.steps, nullptr, false);
    place(flow_.finally, nullptr, true);
    mark_needed_flows();
    for (Step* step : steps_) claim_written_name(*step);
    for (Step* step : steps_) give_default_name(*step);
    for (Step* step : steps_) {
      link_needs(*step);
      link_next(*step);
    }
    for (Step* step : steps_) {
      if (auto* group = std::get_if<ParallelAction>(&step->action)) rank(group->steps);
    }
  }

 private:
  void place(std::vector<Step>& siblings, const Step* group, bool in_finally) {
    for (std::size_t position = 0; position < siblings.size(); ++position) {
      Step& step = siblings[position];
      step.index = steps_.size();
      step.position = position;
      step.group = group;
      step.in_finally = in_finally;
      steps_.push_back(&step);
      flow_.all_steps.push_back(&step);
      if (step.pool) flow_.pools.insert(*step.pool);
      if (auto* inner = std::get_if<ParallelAction>(&step.action))
        place(inner->steps, &step, in_finally);
    }
  }

  void mark_needed_flows() {
    if (steps_.empty() || steps_.front()->name != kNeedsStep || steps_.front()->for_each) return;
    auto* group = std::get_if<ParallelAction>(&steps_.front()->action);
    const auto runs_sibling = [](const Step& step) {
      const auto* child = std::get_if<ChildAction>(&step.action);
      return child != nullptr && child->file.starts_with('#') && !step.for_each && !step.condition;
    };
    if (group == nullptr || !std::ranges::all_of(group->steps, runs_sibling)) return;
    for (Step& step : group->steps) step.is_need = true;
    unwritten_steps_ = group->steps.size() + 1;
  }

  void report_at(const Step& step, std::string_view key, std::string message) {
    draft_.source.report(*draft_.origins[step.index].node->find(key), std::move(message));
  }

  void claim_written_name(const Step& step) {
    if (step.name.empty() || flow_.steps_by_name.emplace(step.name, &step).second) return;
    report_at(step, "name", fmt::format("two steps are named '{}'; rename one", step.name));
  }

  void give_default_name(Step& step) {
    if (!step.name.empty()) return;
    const std::size_t number = step.index + 1 - std::min(unwritten_steps_, step.index);
    step.name = fmt::format("step{}", number);
    for (int clash = 2; !flow_.steps_by_name.emplace(step.name, &step).second; ++clash) {
      step.name = fmt::format("step{}_{}", number, clash);
    }
  }

  const Step* find_step(const SyntaxNode& name, std::string_view key) {
    const auto found = flow_.steps_by_name.find(name.text);
    if (found != flow_.steps_by_name.end()) return found->second;
    draft_.source.report(name, fmt::format("'{}' names the unknown step '{}'; {}", key, name.text,
                                           suggest_among(name.text, flow_.steps_by_name, "steps")));
    return nullptr;
  }

  void link_needs(Step& step) {
    const auto& names = draft_.origins[step.index].needs;
    if (!names.empty() && step.group == nullptr) {
      report_at(step, "needs",
                "'needs' orders the steps of a 'parallel' group; other steps "
                "already run in order, so remove it or group them");
      return;
    }
    for (const SyntaxNode* name : names) {
      const Step* needed = find_step(*name, "needs");
      if (needed == nullptr) continue;
      if (needed->group == step.group) {
        step.needs.push_back(needed->position);
        continue;
      }
      draft_.source.report(*name, fmt::format("'needs' takes steps of the same 'parallel' group, "
                                              "and '{}' is not in '{}'; move or remove it",
                                              needed->name, step.group->name));
    }
    std::ranges::sort(step.needs);
    step.needs.erase(std::unique(step.needs.begin(), step.needs.end()), step.needs.end());
  }

  void link_next(Step& step) {
    const auto& names = draft_.origins[step.index].next;
    if (!names.empty() && (step.group != nullptr || step.in_finally)) {
      report_at(step, "next",
                "'next' works on top-level steps only, not inside 'parallel' or "
                "'finally'; move it or remove it");
      return;
    }
    for (const SyntaxNode* name : names) {
      const Step* target = find_step(*name, "next");
      if (target == nullptr) continue;
      if (target->group == nullptr && !target->in_finally) {
        step.next.push_back(target->name);
        continue;
      }
      draft_.source.report(
          *name, fmt::format("'next' cannot go to '{}', which is inside '{}'; {}", target->name,
                             target->in_finally ? "finally" : target->group->name,
                             target->in_finally ? "end the run with flowctl step finish"
                                                : "name a top-level step"));
    }
  }

  /// Sorts a group by its needs. What cannot be sorted is in a cycle, or behind one.
  void rank(std::vector<Step>& group) {
    std::vector<std::size_t> unmet(group.size());
    std::vector<std::size_t> sorted;
    for (const Step& step : group) {
      for (const std::size_t needed : step.needs) group[needed].needed_by.push_back(step.position);
      unmet[step.position] = step.needs.size();
      if (step.needs.empty()) sorted.push_back(step.position);
    }
    for (std::size_t rank = 0; rank < sorted.size(); ++rank) {
      const Step& step = group[sorted[rank]];
      draft_.origins[step.index].rank = rank;
      for (const std::size_t waiting : step.needed_by) {
        if (--unmet[waiting] == 0) sorted.push_back(waiting);
      }
    }
    if (sorted.size() < group.size()) report_cycles(group, unmet);
  }

  /// Each unsorted step needs another, so a walk along those needs must come back on itself.
  void report_cycles(const std::vector<Step>& group, const std::vector<std::size_t>& unmet) {
    draft_.has_cycle = true;
    const auto unsorted = [&](std::size_t position) { return unmet[position] > 0; };
    std::vector<bool> walked(group.size());
    for (std::size_t start = 0; start < group.size(); ++start) {
      if (!unsorted(start)) continue;
      std::vector<std::size_t> walk;
      std::size_t at = start;
      for (; !walked[at]; at = *std::ranges::find_if(group[at].needs, unsorted)) {
        walked[at] = true;
        walk.push_back(at);
      }
      std::string cycle;
      for (auto link = std::ranges::find(walk, at); link != walk.end(); ++link) {
        cycle += group[*link].name + " -> ";
      }
      if (cycle.empty()) continue;
      report_at(group[at], "needs",
                fmt::format("'needs' makes a cycle: {}{}; remove one link", excerpt(cycle, 400),
                            group[at].name));
    }
  }

  FlowDraft& draft_;
  Flow& flow_;
  std::vector<Step*>& steps_ = draft_.steps;
  std::size_t unwritten_steps_ = 0;  ///< Default names count only the steps of the file.
};

}  // namespace

void link_steps(FlowDraft& draft) { StepLinker(draft).link(); }

}  // namespace flow
