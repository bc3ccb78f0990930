#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "shared/flow/inputs.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/read/draft.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

constexpr std::string_view kInputPrefix = "INPUT_";

struct InputMentions {
  std::set<std::string_view> expanded;
  std::set<std::string_view> assigned;  ///< Written without a $, as by `X=1`, `read X` or `for X`.
};

void note_input_mentions(std::string_view line, InputMentions& mentions) {
  for (std::size_t at = 0, end = 0;
       (at = line.find(kInputPrefix, end)) != std::string_view::npos;) {
    for (end = at; end < line.size() && is_variable_letter(line[end]);) ++end;
    const std::string_view name = line.substr(at, end - at);
    std::string_view before = line.substr(0, at);
    if (name == kInputPrefix || (!before.empty() && is_variable_letter(before.back()))) continue;
    if (before.ends_with("${#")) before.remove_suffix(1);
    const bool braced = before.ends_with("${");
    if (braced) before.remove_suffix(1);
    const bool defaulted =
        braced && (line.substr(end).starts_with(":=") || line.substr(end).starts_with('='));
    if (!before.ends_with('$') || defaulted) {
      mentions.assigned.insert(name);
    } else if (!before.ends_with("\\$")) {
      mentions.expanded.insert(name);
    }
  }
}

/// Not a shell parser: it skips whole-line comments, and takes all else at face value.
InputMentions find_input_mentions(std::string_view script) {
  InputMentions mentions;
  while (!script.empty()) {
    script.remove_prefix(std::min(script.find_first_not_of(" \t\n"), script.size()));
    const std::string_view line = script.substr(0, script.find('\n'));
    if (!line.starts_with('#')) note_input_mentions(line, mentions);
    script.remove_prefix(line.size());
  }
  return mentions;
}

class ShellTextChecker {
 public:
  explicit ShellTextChecker(FlowDraft& draft) : draft_(draft), flow_(draft.flow) {
    if (!flow_.inputs) return;
    for (const auto& [name, input] : *flow_.inputs) {
      (is_scalar_input(input.type) ? scalars_ : structures_).emplace(input_variable(name), name);
    }
  }

  void check(const Step& step, const SyntaxNode* script) {
    if (script == nullptr || !script->text.contains(kInputPrefix)) return;
    const InputMentions mentions = find_input_mentions(script->text);
    for (const std::string_view name : mentions.expanded) {
      const std::string variable(name);
      if (mentions.assigned.contains(name) || is_set(variable, step)) continue;
      draft_.source.report(draft_.source.locate(*script, name),
                           fmt::format("${} {}", excerpt(name), why_unset(variable)));
    }
  }

 private:
  [[nodiscard]] bool is_set(const std::string& variable, const Step& step) const {
    for (const Step* around = &step; around != nullptr; around = around->group) {
      if (around->env.contains(variable)) return true;
    }
    return scalars_.contains(variable) || flow_.env.contains(variable) ||
           std::ranges::binary_search(flow_.secrets, variable);
  }

  [[nodiscard]] std::string why_unset(const std::string& variable) const {
    if (const auto found = structures_.find(variable); found != structures_.end()) {
      return fmt::format(
          "is not set, as only scalar inputs get a variable; read the file "
          "$FLOW_INPUT, or add env: {{{}: \"${{{{ input.{} }}}}\"}}",
          variable, found->second);
    }
    if (!scalars_.empty()) {
      return "is not a declared input; " + suggest_among(variable, scalars_, "variables");
    }
    std::string name = excerpt(variable.substr(kInputPrefix.size()));
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    return fmt::format("is not a declared input; add inputs: {{{}: {{type: string}}}}", name);
  }

  FlowDraft& draft_;
  const Flow& flow_;
  // The input behind each variable.
  std::map<std::string, std::string> scalars_;
  std::map<std::string, std::string> structures_;
};

}  // namespace

void check_shell_texts(FlowDraft& draft) {
  ShellTextChecker checker(draft);
  for (const Step* step : draft.flow.all_steps) {
    const SyntaxNode& node = *draft.origins[step->index].node;
    checker.check(*step, node.find("if"));
    checker.check(*step, node.find("run"));
    if (const SyntaxNode* service = node.find("service")) {
      checker.check(*step, service->find("run"));
      checker.check(*step, service->find("ready"));
    }
  }
}

}  // namespace flow
