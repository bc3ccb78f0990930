#include <fmt/format.h>

#include "shared/flow/check/order.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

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
      report(use, "is not known when a run is admitted; 'key' may refer to input only");
    } else if (root == Root::kItem) {
      check_item(use);
    } else if (root == Root::kStepOutput) {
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
      report(use, fmt::format("reads the secret input '{}', and a budget's key is stored and shown "
                              "in clear; use another input",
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
    if (step == nullptr) report(use, "is outside for_each; use it in a step that has for_each");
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
