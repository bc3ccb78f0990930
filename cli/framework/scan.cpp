#include "cli/framework/scan.hpp"

#include <algorithm>
#include <cctype>

#include "shared/base/error.hpp"
#include "shared/base/time.hpp"

namespace flow {
namespace {

bool looks_like_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

/// An optional value is a duration, so the word after the option is known for one by its look.
bool is_optional_value(const ScannedLine& line, const std::string& option_word,
                       const std::string& word) {
  const Option* option = line.path.find_option(option_word);
  if (option == nullptr || !option->value_optional) return false;
  try {
    parse_duration(word);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void scan_option(ScannedLine& line, const std::string& word) {
  const bool empty_value = word.find('=') == word.size() - 1;
  const std::string name = empty_value ? word.substr(0, word.size() - 1) : word;
  const Option* option = line.path.find_option(name);
  const bool needs_value = option != nullptr && !option->value.empty() && !option->value_optional;
  line.option_words.push_back(needs_value ? name : word);
  if (!needs_value) return;
  if (empty_value) {
    line.option_words.emplace_back();  // CLI11 would give `--name=` the next word.
  } else {
    line.awaiting_value = option;
  }
}

void scan_operand(ScannedLine& line, const std::string& word) {
  const Command* subcommand =
      line.operands.empty() ? find_subcommand(line.path.last(), word) : nullptr;
  if (subcommand != nullptr) {
    line.path.commands.push_back(subcommand);
    return;
  }
  const Positional* positional = positional_at(line.path.last(), line.operands.size());
  if (positional != nullptr && positional->count == Count::kVerbatim) line.options_ended = true;
  line.operands.push_back(word);
}

ScannedLine scan_words(const Command& root, std::span<const std::string> words,
                       bool takes_optional_values) {
  ScannedLine line{.path = {{&root}}};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (line.awaiting_value != nullptr) {
      line.option_words.push_back(word);
      line.awaiting_value = nullptr;
    } else if (line.options_ended || !looks_like_option(word)) {
      scan_operand(line, word);
    } else if (word == "--") {
      line.options_ended = true;
    } else if (takes_optional_values && i + 1 < words.size() &&
               is_optional_value(line, word, words[i + 1])) {
      line.option_words.push_back(word + '=' + words[++i]);
    } else {
      scan_option(line, word);
    }
  }
  return line;
}

}  // namespace

std::string CommandPath::name() const {
  std::string joined;
  for (const Command* command : commands) {
    joined.append(joined.empty() ? "" : " ").append(command->name);
  }
  return joined;
}

CommandPath CommandPath::below(const Command& subcommand) const {
  CommandPath longer = *this;
  longer.commands.push_back(&subcommand);
  return longer;
}

std::vector<const Option*> CommandPath::options() const {
  std::vector<const Option*> found;
  for (std::size_t depth = commands.size(); depth-- > 0;) {
    for (const Option& option : commands[depth]->options) {
      const auto same_name = [&](const Option* nearer) { return nearer->name == option.name; };
      if (std::ranges::none_of(found, same_name)) found.push_back(&option);
    }
  }
  return found;
}

const Option* CommandPath::find_option(std::string_view word) const {
  for (const Option* option : options()) {
    if (word == option->name || word == std::string{'-', option->letter}) return option;
  }
  return nullptr;
}

ScannedLine scan_line(const Command& root, std::span<const std::string> words) {
  ScannedLine line = scan_words(root, words, true);
  // In `retry --wait-for-slot 5d`, the only word that can be the run is not the duration.
  if (line.operands.empty()) return scan_words(root, words, false);
  return line;
}

const Command* find_subcommand(const Command& parent, std::string_view name) {
  const auto found = std::ranges::find(parent.subcommands, name, &Command::name);
  return found == parent.subcommands.end() ? nullptr : &*found;
}

const Positional* positional_at(const Command& command, std::size_t index) {
  if (index < command.positionals.size()) return &command.positionals[index];
  if (command.positionals.empty()) return nullptr;
  const Positional& last = command.positionals.back();
  return last.count == Count::kOne || last.count == Count::kOptional ? nullptr : &last;
}

}  // namespace flow
