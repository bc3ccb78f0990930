#include "cli/framework/command_path.hpp"

#include <algorithm>

namespace flow {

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
      if (std::ranges::contains(last().without, option.name)) continue;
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
