#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "shared/base/error.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/read/draft.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

constexpr auto kEverydayVariables =
    std::to_array<std::string_view>({"HOME", "PATH", "PWD", "USER"});

/// A program that takes a script as an argument.
struct ScriptTaker {
  std::string_view program;
  /// The short options that a script follows. With none, any later argument may reach a shell.
  std::string_view options;
};

constexpr auto kScriptTakers = std::to_array<ScriptTaker>(
    {{"ash", "c"},      {"bash", "c"},   {"csh", "c"},     {"dash", "c"},     {"env", "S"},
     {"envsubst", ""},  {"fish", "c"},   {"flock", "c"},   {"hyperfine", ""}, {"ksh", "c"},
     {"nix-shell", ""}, {"node", "ep"},  {"parallel", ""}, {"perl", "eE"},    {"php", "r"},
     {"pwsh", "cC"},    {"python", "c"}, {"ruby", "e"},    {"runuser", "c"},  {"script", "c"},
     {"sg", "c"},       {"sh", "c"},     {"ssh", ""},      {"su", "c"},       {"tcsh", "c"},
     {"tmux", ""},      {"watch", ""},   {"zsh", "c"}});
constexpr auto kLongScriptOptions =
    std::to_array<std::string_view>({"--command", "--eval", "--split-string", "--wrap"});

/// Tells which arguments of a list are scripts. The program that takes one may stand anywhere, as
/// in [docker, run, IMAGE, sh, -c, SCRIPT].
class ScriptArguments {
 public:
  /// Give it each argument in turn.
  bool is_script(std::string_view argument) {
    if (all_the_rest_) return true;
    if (!argument.starts_with('-')) {
      if (std::exchange(expected_, false)) return true;
      note_program(argument);
      return false;
    }
    const std::string_view option = argument.substr(0, argument.find('='));
    const bool introduces = option.starts_with("--")
                                ? std::ranges::contains(kLongScriptOptions, option)
                                : option.find_first_of(options_) != std::string_view::npos;
    if (option != argument) return introduces;
    expected_ = expected_ || introduces;
    return false;
  }

 private:
  void note_program(std::string_view path) {
    std::string_view name = path.substr(path.rfind('/') + 1);
    name = name.substr(0, name.find_last_not_of("0123456789.") + 1);  // As in python3.12.
    const auto* taker = std::ranges::find(kScriptTakers, name, &ScriptTaker::program);
    if (taker == kScriptTakers.end()) return;
    options_ = taker->options;
    all_the_rest_ = options_.empty();
  }

  std::string_view options_;
  bool expected_ = false;
  bool all_the_rest_ = false;
};

/// The names that a shell would expand in text that holds no references. `\$NAME` and `$$NAME` are
/// escaped for some later reader, so they are no mistake.
std::vector<std::string_view> shell_variables_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
    if (at > 0 && (text[at - 1] == '\\' || text[at - 1] == '$')) continue;
    std::string_view rest = text.substr(at + 1);
    if (rest.starts_with('{')) rest.remove_prefix(1);
    const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_variable_letter));
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

/// The stretches of text around its references, up to any that is malformed.
std::vector<std::string_view> text_around_references(std::string_view text) {
  std::vector<std::string_view> stretches;
  try {
    while (const auto reference = find_reference(text)) {
      stretches.emplace_back(text.data(), reference->written.data());
      text = text_after(*reference, text);
    }
  } catch (const Error&) {
    return stretches;  // Reading the value has reported it.
  }
  stretches.push_back(text);
  return stretches;
}

class UnexpandedChecker {
 public:
  explicit UnexpandedChecker(FlowDraft& draft) : source_(draft.source), flow_(draft.flow) {}

  void check_flow(const SyntaxNode& root) {
    check_settings(root);
    check_member(&root, "output");
    check_member(root.find("run_limits"), "key");
  }

  void check_step(const SyntaxNode& step) {
    check_settings(step);
    check_member(&step, "input");
    for (const char* key : {"for_each", "matrix", "sources", "generates"}) check_member(&step, key);
    check_member(step.find("approval"), "message");
    check_member(step.find("pause"), "correlation");
    const SyntaxNode* service = step.find("service");
    const SyntaxNode* run = (service != nullptr ? *service : step).find("run");
    if (run == nullptr || !run->is_list()) return;
    ScriptArguments scripts;
    for (const SyntaxNode* argument : run->children) {
      if (!scripts.is_script(argument->text)) check_path(*argument, {.key = "run"});
    }
  }

 private:
  struct Place {
    std::string_view key;
    std::string_view variable;  ///< In `env`: the one that is being set.
  };

  void check_settings(const SyntaxNode& owner) {
    if (const SyntaxNode* cwd = owner.find("cwd")) check_path(*cwd, {.key = "cwd"});
    if (const SyntaxNode* env = owner.find("env")) {
      env->for_each_member([&](const SyntaxNode& name, const SyntaxNode& value) {
        check_path(value, {.key = "env", .variable = name.text});
      });
    }
  }

  void check_member(const SyntaxNode* owner, std::string_view key) {
    const SyntaxNode* value = owner != nullptr ? owner->find(key) : nullptr;
    if (value != nullptr) check_data(*value, {.key = key});
  }

  /// For text that often is a path.
  void check_path(const SyntaxNode& node, Place place) {
    if (node.text.starts_with("~/") || (node.text == "~" && place.key == "cwd")) {
      report(node.offset, "~", place, "write ${{ env.HOME }}");
    }
    check_data(node, place);
  }

  void check_data(const SyntaxNode& node, Place place) {
    for (std::size_t index = 0; index < node.children.size(); ++index) {
      if (node.is_list() || index % 2 == 1) check_data(*node.children[index], place);
    }
    if (!node.text.contains('$')) return;
    for (const std::string_view stretch : text_around_references(node.text)) {
      for (const std::string_view name : shell_variables_in(stretch)) {
        if (!is_plain_mistake(name, place)) continue;
        const std::string_view opening = *(name.data() - 1) == '{' ? "${" : "$";
        report(source_.locate(node, std::string(opening).append(name)), '$' + excerpt(name), place,
               remedy(name, place));
      }
    }
  }

  [[nodiscard]] bool is_plain_mistake(std::string_view name, Place place) const {
    return name.starts_with("FLOW_") || name.starts_with("INPUT_") || name == place.variable ||
           std::ranges::contains(kEverydayVariables, name) ||
           std::ranges::binary_search(flow_.secrets, name);
  }

  [[nodiscard]] std::string remedy(std::string_view name, Place place) const {
    if (place.key == "key") return fmt::format("write ${{{{ input.{} }}}}", input_behind(name));
    if (is_command_only_variable(name)) {
      return "only a command knows it, so use it in the string form of 'run'";
    }
    return fmt::format("write ${{{{ env.{} }}}}", excerpt(name));
  }

  [[nodiscard]] std::string input_behind(std::string_view variable) const {
    if (!flow_.inputs) return "NAME";
    const auto found = std::ranges::find_if(
        *flow_.inputs, [&](const auto& input) { return input_variable(input.first) == variable; });
    return found != flow_.inputs->end() ? found->first : "NAME";
  }

  void report(std::size_t offset, std::string_view written, Place place, std::string_view advice) {
    const std::string where =
        place.key == "run" ? "the list form of 'run'" : fmt::format("'{}'", place.key);
    source_.report(offset, fmt::format("{0} is not expanded in {1}, which no shell reads; {2} (or "
                                       "${{{{ '{0}' }}}} for the text itself)",
                                       written, where, advice));
  }

  SourceFile& source_;
  const Flow& flow_;
};

}  // namespace

void check_unexpanded_variables(FlowDraft& draft, const SyntaxNode& root) {
  UnexpandedChecker checker(draft);
  checker.check_flow(root);
  for (const StepOrigin& origin : draft.origins) checker.check_step(*origin.node);
}

}  // namespace flow
