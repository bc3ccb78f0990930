#include "cli/framework/parse.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <utility>

#include "cli/framework/help.hpp"
#include "shared/base/error.hpp"
#include "shared/base/suggest.hpp"

namespace flow {
namespace {

// No argument can hold a NUL, so these are told from anything that was typed.
/// Follows `--name=`, to which CLI11 would otherwise give the next word.
constexpr char kEmptyValueMark = '\0';
/// Follows the last word. Where it turns up as a value, the line has left that value out.
constexpr std::string_view kEndOfLine("\0end", 4);

std::string without_mark(std::string word) {
  if (word.ends_with(kEmptyValueMark)) word.pop_back();
  return word;
}

bool is_duration(const std::string& word) {
  if (word.starts_with("--")) return false;  // As is usual, and a first exception is slow.
  try {
    parse_duration(word);
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Each command above the one meant is a prefix command, which stops at its first operand. So CLI11
/// is told only the options of the commands on the path. Operands are its extras, since it would
/// split "[a,b]" for a positional that takes several.
class LineParser : private CLI::App {
 public:
  LineParser(const Command& root, std::span<const std::string> words)
      // This constructor adds no help flag.
      : App("", "", nullptr), line_{.path = {{&root}}}, unread_{std::string(kEndOfLine)} {
    allow_extras();
    for (auto word = words.rbegin(); word != words.rend(); ++word) {
      const bool ends_in_empty_value = word->starts_with("--") && word->ends_with('=');
      unread_.push_back(ends_in_empty_value ? *word + kEmptyValueMark : *word);
    }
  }

  ParsedLine read() && {
    while (enter_subcommand(unread_.back())) unread_.pop_back();
    // Only an option before a subcommand makes it take more than one pass.
    for (bool more = true; more;) more = read_to_subcommand();
    return std::move(line_);
  }

 private:
  bool enter_subcommand(const std::string& word) {
    const Command* subcommand = find_subcommand(line_.path.last(), word);
    if (subcommand != nullptr) line_.path.commands.push_back(subcommand);
    return subcommand != nullptr;
  }

  void declare_options() {
    for (; declared_commands_ < line_.path.commands.size(); ++declared_commands_) {
      for (const flow::Option& option : line_.path.commands[declared_commands_]->options) {
        if (may_be_given(option)) declare(option);
      }
    }
  }

  /// CLI11 compares each option that it is told of with all the others.
  [[nodiscard]] bool may_be_given(const flow::Option& option) const {
    return std::ranges::any_of(unread_, [&](const std::string& word) {
      if (word.starts_with("--")) return word.starts_with(option.name);
      return option.letter != '\0' && word.starts_with('-') && word.contains(option.letter);
    });
  }

  void declare(const flow::Option& option) {
    std::string names(option.name);
    if (option.letter != '\0') names += {',', '-', option.letter};
    const auto take = [this, &option](const CLI::results_t& values) {
      take_option(option, values.front());
      return true;
    };
    add_option(std::move(names), take)->expected(needs_value(option) ? 1 : 0)->trigger_on_parse();
  }

  static bool needs_value(const flow::Option& option) {
    return !option.value.empty() && !option.value_optional;
  }

  void take_option(const flow::Option& option, const std::string& value) {
    if (value == kEndOfLine) {
      line_.awaiting_value = &option;
    } else if (needs_value(option) || value != "true") {
      line_.options.push_back({&option, without_mark(value)});
    } else if (option.value_optional && is_duration(unread_.back())) {
      // CLI11's own optional values take any word, such as exec's command.
      line_.options.push_back({&option, std::move(unread_.back()), true});
      unread_.pop_back();
    } else {
      line_.options.push_back({&option, ""});
    }
  }

  /// False where it has read to the line's end.
  bool read_to_subcommand() {
    declare_options();
    const Command& command = line_.path.last();
    const Positional* first = positional_at(command, 0);
    const bool is_verbatim = first != nullptr && first->count == Count::kVerbatim;
    prefix_command(is_verbatim || !command.subcommands.empty());
    parse(unread_);
    const auto operand =
        std::ranges::find(missing_, CLI::detail::Classifier::NONE, &missing_t::value_type::first);
    if (operand != missing_.end() && enter_subcommand(operand->second)) {
      // What this command did not know is left for the subcommand.
      missing_.erase(operand);
      unread_ = remaining_for_passthrough();
      return true;
    }
    take_extras();
    line_.options_ended = line_.options_ended || (is_verbatim && !line_.operands.empty());
    return false;
  }

  void take_extras() {
    for (auto& [kind, word] : missing_) {
      if (kind == CLI::detail::Classifier::POSITIONAL_MARK) {
        line_.options_ended = true;
        line_.operands_before_dashes = line_.operands.size();
      } else if (word != kEndOfLine) {
        auto& list = kind == CLI::detail::Classifier::NONE ? line_.operands : line_.unknown_options;
        list.push_back(without_mark(std::move(word)));
      }
    }
  }

  ParsedLine line_;
  std::vector<std::string> unread_;  ///< The next word is the last, as CLI11 has it.
  std::size_t declared_commands_ = 0;
};

/// What other tools call a command, and what does that job here.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kFamiliarCommands{
    {{"history", "runs"},
     {"kill", "cancel"},
     {"list", "runs"},
     {"ls", "runs"},
     {"rerun", "retry"},
     {"restore", "backup --help"},
     {"schedule", "trigger add"},
     {"start", "run"},
     {"status", "runs"},
     {"stop", "cancel"}}};

Error usage_error(const CommandPath& path, const std::string& problem) {
  std::string text = problem + "\nUsage: " + usage_line(path);
  if (const auto& examples = path.last().examples; !examples.empty()) {
    text.append("\nExample: ").append(examples.front().line);
  }
  return invalid(text + "\nSee '" + path.name() + " --help'.");
}

std::string suggestion_for(std::string_view word, const std::vector<std::string_view>& known) {
  const auto match = closest_match(word, std::vector<std::string>(known.begin(), known.end()));
  return match ? "; did you mean '" + *match + "'?" : "";
}

std::string unknown_word(std::string_view kind, const std::string& word,
                         const std::vector<std::string_view>& known) {
  return "unknown " + std::string(kind) + " '" + word + "'" + suggestion_for(word, known);
}

void check_choice(std::string_view name, const std::vector<std::string_view>& choices,
                  const std::string& value) {
  if (choices.empty() || std::ranges::find(choices, value) != choices.end()) return;
  throw invalid(std::string(name) + " takes " + list_choices(choices) + ", not '" + value + "'" +
                suggestion_for(value, choices));
}

bool takes_words_after_dashes(const Command& command) {
  return !command.positionals.empty() && command.positionals.back().count == Count::kAfterDashes;
}

std::string dashes_hint(const Command& command) {
  return takes_words_after_dashes(command) ? "; words that are to be passed on go after --" : "";
}

/// make, just and Task take NAME=value as an operand.
std::string operand_hint(const CommandPath& path, const std::string& word) {
  const bool may_be_input = word.contains('=') && path.find_option("--set") != nullptr;
  return may_be_input ? "; to set an input, put -i before it" : dashes_hint(path.last());
}

void refuse_unknown_option(const CommandPath& path, const std::string& word) {
  std::vector<std::string_view> known;
  for (const Option* option : path.options()) known.push_back(option->name);
  throw usage_error(path,
                    unknown_word("option", word.substr(0, word.find('=')), known) +
                        (suggestion_for(word, known).empty() ? dashes_hint(path.last()) : ""));
}

/// In `retry --wait-for-slot 5d`, the only word that can be the run is not the duration.
void spare_only_operand(ParsedLine& line) {
  if (!line.operands.empty()) return;
  const auto given = std::ranges::find_if(line.options, &ParsedLine::Given::is_next_word);
  if (given != line.options.end()) line.operands.push_back(std::exchange(given->value, ""));
}

void check_options(const ParsedLine& line, Arguments& arguments) {
  if (const Option* option = line.awaiting_value) {
    throw usage_error(line.path,
                      std::string(option->name) + " needs a value: " + option_label(*option));
  }
  for (const std::string& word : line.unknown_options) refuse_unknown_option(line.path, word);
  for (const ParsedLine::Given& given : line.options) {
    const Option& option = *given.option;
    const std::string name(option.name);
    if (std::ranges::contains(line.path.last().without, option.name)) {
      throw usage_error(line.path, name + " does not apply to '" + line.path.name() + "'");
    }
    if (option.value.empty() && !given.value.empty()) {
      throw usage_error(line.path, name + " takes no value");
    }
    if (!option.value.empty() && !option.repeatable && arguments.has(name)) {
      throw usage_error(line.path, name + " is given more than once");
    }
    check_choice(name, option.choices, given.value);
    arguments.add(name, given.value);
  }
}

void check_subcommand(const ParsedLine& line) {
  const Command& command = line.path.last();
  if (line.operands.empty() || command.subcommands.empty() || !command.positionals.empty()) return;
  const std::string& word = line.operands.front();
  for (const auto& [familiar, ours] : kFamiliarCommands) {
    if (word != familiar || line.path.commands.size() > 1) continue;
    throw usage_error(line.path,
                      "unknown command '" + word + "'; did you mean '" + std::string(ours) + "'?");
  }
  const std::vector<std::string_view> known = subcommand_names(command);
  std::string problem = unknown_word("command", word, known);
  if (line.path.commands.size() > 1) problem += "\nCommands: " + list_choices(known);
  throw usage_error(line.path, problem);
}

void check_operands(const ParsedLine& line, Arguments& arguments) {
  const Command& command = line.path.last();
  if (command.handler == nullptr) {
    throw usage_error(line.path, "give a command: " + list_choices(subcommand_names(command)));
  }
  for (std::size_t i = 0; i < line.operands.size(); ++i) {
    const Positional* positional = line.positional_for(i);
    if (positional == nullptr) {
      const std::string& word = line.operands[i];
      throw usage_error(line.path,
                        "unexpected argument '" + word + "'" + operand_hint(line.path, word));
    }
    arguments.add(positional->name, line.operands[i]);
  }
  for (const Positional& positional : command.positionals) {
    const bool needed = positional.count != Count::kOptional && positional.count != Count::kAny &&
                        positional.count != Count::kAfterDashes;
    if (needed && !arguments.has(positional.name)) {
      throw usage_error(line.path, std::string(positional.name) + " is missing");
    }
  }
}

}  // namespace

std::optional<std::string> ParsedLine::find(std::string_view option) const {
  for (const Given& given : options) {
    if (given.option->name == option) return given.value;
  }
  return std::nullopt;
}

const Positional* ParsedLine::positional_for(std::size_t operand) const {
  const Command& command = path.last();
  if (!takes_words_after_dashes(command)) return positional_at(command, operand);
  if (operands_before_dashes && operand >= *operands_before_dashes)
    return &command.positionals.back();
  return operand + 1 < command.positionals.size() ? &command.positionals[operand] : nullptr;
}

ParsedLine parse_line(const Command& root, std::span<const std::string> words) {
  return LineParser(root, words).read();
}

Arguments check_line(ParsedLine line) {
  Arguments arguments;
  spare_only_operand(line);
  check_subcommand(line);
  check_options(line, arguments);
  if (!arguments.has("--help") && !arguments.has("--version")) check_operands(line, arguments);
  return arguments;
}

}  // namespace flow
