#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <span>

#include "shared/flow/inputs.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/read/draft.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

/// May `reader` read the output of `writer`?
struct OrderQuestion {
  enum class Answer : std::uint8_t {
    kEarlier,    ///< The writer can have ended, on this turn of a loop or an earlier one.
    kLater,      ///< It never has.
    kUnordered,  ///< They are in one group, and no `needs` makes the reader wait.
  };

  const Step* reader = nullptr;
  const Step* writer = nullptr;
  Answer answer = Answer::kEarlier;
};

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

/// Answers them together, which bounds the cost. Where the answer is kUnordered, `reader` and
/// `writer` become the two steps of the same group that hold them.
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

/// The group with for_each around the writer, if the reader is outside it and so has no one item.
const Step* loop_hiding(const Step& writer, const Step* reader) {
  const Step* loop = writer.group;
  while (loop != nullptr && !loop->for_each) loop = loop->group;
  while (reader != nullptr && reader != loop) reader = reader->group;
  return reader == loop ? nullptr : loop;
}

class ReferenceChecker {
 public:
  explicit ReferenceChecker(FlowDraft& draft) : draft_(draft), flow_(draft.flow) {}

  void check_all() {
    for (const ReferenceUse& use : draft_.references) check(use);
    answer_order_questions(draft_, questions_);
    for (std::size_t i = 0; i < questions_.size(); ++i) report_order(*asked_[i], questions_[i]);
  }

 private:
  using Root = Reference::Root;
  using Site = ReferenceSite::Kind;

  void report(const ReferenceUse& use, std::string_view reason) {
    const std::string_view written = use.reference.written;
    draft_.source.report(draft_.source.locate(*use.node, written),
                         fmt::format("{} {}", excerpt(written), reason));
  }

  /// Null for a reference outside the steps.
  [[nodiscard]] const Step* step_of(const ReferenceUse& use) const {
    const bool in_step = use.site.kind == Site::kStep || use.site.kind == Site::kItemList;
    return in_step ? flow_.all_steps[use.site.step] : nullptr;
  }

  void check(const ReferenceUse& use) {
    const Root root = use.reference.root;
    if (root == Root::kQuoted) return;
    if (root == Root::kInput) {
      check_input(use);
      if (use.site.kind == Site::kLimitKey) check_key_holds_no_secret(use);
    } else if (use.site.kind == Site::kLimitKey) {
      report(use, "is not known before the run starts; 'key' can refer only to inputs");
    } else if (root == Root::kVisit && step_of(use) == nullptr) {
      report(use, "is outside any step; use it in one");
    } else if (root == Root::kItem) {
      check_item(use);
    } else if (root == Root::kStepOutput || root == Root::kStepStatus) {
      check_step_output(use);
    } else if (root == Root::kVariable && is_command_only_variable(use.reference.name)) {
      report(use, fmt::format("is known only to a command; write \"${}\" in the string form of "
                              "'run'",
                              use.reference.name));
    }
  }

  void check_key_holds_no_secret(const ReferenceUse& use) {
    if (!flow_.inputs) return;
    const std::vector<std::string>& path = use.reference.path;
    for (const auto& [name, input] : *flow_.inputs) {
      if (!input.secret || !(path.empty() || path[0] == name)) continue;
      report(use, fmt::format("reads the secret input '{}', and 'key' is stored unencrypted and is "
                              "not masked; use another input",
                              excerpt(name)));
    }
  }

  void check_input(const ReferenceUse& use) {
    const std::vector<std::string>& path = use.reference.path;
    if (!flow_.inputs || path.empty()) return;
    const auto found = flow_.inputs->find(path[0]);
    if (found == flow_.inputs->end()) {
      report(use, "refers to an input that is not declared; " +
                      suggest_among(path[0], *flow_.inputs, "inputs"));
      return;
    }
    const InputType type = found->second.type;
    const std::string_view type_name = kInputTypeNames.at(static_cast<std::size_t>(type));
    const bool is_item_list = use.site.kind == Site::kItemList && use.node == item_list_of(use);
    if (path.size() > 1 && is_scalar_input(type)) {
      report(use,
             fmt::format("reaches into an input of type {}; declare it with type: object or array",
                         type_name));
    } else if (path.size() == 1 && is_item_list && type != InputType::kArray) {
      report(use,
             fmt::format("is of type {}, and for_each needs a list; declare it with type: array",
                         type_name));
    }
  }

  [[nodiscard]] const SyntaxNode* item_list_of(const ReferenceUse& use) const {
    return draft_.origins[use.site.step].node->find("for_each");
  }

  void check_item(const ReferenceUse& use) {
    const Step* step = step_of(use);
    if (use.site.kind == Site::kItemList) step = step->group;
    while (step != nullptr && !step->for_each) step = step->group;
    if (step == nullptr) {
      return report(use, "is outside for_each; use it in a step that has for_each or a matrix");
    }
    const SyntaxNode* matrix = draft_.origins[step->index].node->find("matrix");
    const std::vector<std::string>& path = use.reference.path;
    if (matrix == nullptr || path.empty()) return;
    std::vector<std::string_view> axes;
    const auto add = [&](const SyntaxNode& key, const SyntaxNode& /*value*/) {
      if (key.text != "exclude" && key.text != "include") axes.emplace_back(key.text);
    };
    matrix->for_each_member(add);
    if (const SyntaxNode* included = matrix->find("include")) {
      for (const SyntaxNode* entry : included->children) entry->for_each_member(add);
    }
    if (lists_key(axes, path[0])) return;
    report(use, "refers to nothing in the matrix; " + suggest_among(path[0], axes, "keys"));
  }

  void check_step_output(const ReferenceUse& use) {
    const std::string& name = use.reference.name;
    const auto writer = flow_.steps_by_name.find(name);
    if (writer == flow_.steps_by_name.end()) {
      report(use,
             "refers to an unknown step; " + suggest_among(name, flow_.steps_by_name, "steps"));
    } else if (const Step* loop = loop_hiding(*writer->second, step_of(use))) {
      report(use, fmt::format("is always null here, as '{}' runs once for each item of '{}'; read "
                              "the list of all their outputs from '{}'",
                              name, loop->name, loop->name));
    } else if (const Step* reader = step_of(use)) {
      questions_.push_back({.reader = reader, .writer = writer->second});
      asked_.push_back(&use);
      if (use.reference.root == Root::kStepOutput) {
        draft_.steps[reader->index]->reads.push_back({writer->second->index, use.reference.path});
      }
    }
  }

  void report_order(const ReferenceUse& use, const OrderQuestion& question) {
    if (question.answer == OrderQuestion::Answer::kLater) {
      report(use, fmt::format("is always null, as '{}' cannot have ended before '{}' starts; refer "
                              "to an earlier step, or loop back with 'next'",
                              question.writer->name, question.reader->name));
    } else if (question.answer == OrderQuestion::Answer::kUnordered) {
      report(use, fmt::format("may be read before '{0}' has ended; add needs: [{0}] to '{1}'",
                              question.writer->name, question.reader->name));
    }
  }

  FlowDraft& draft_;
  const Flow& flow_;
  std::vector<OrderQuestion> questions_;
  std::vector<const ReferenceUse*> asked_;  ///< The reference behind each question.
};

}  // namespace

void check_references(FlowDraft& draft) { ReferenceChecker(draft).check_all(); }

}  // namespace flow
