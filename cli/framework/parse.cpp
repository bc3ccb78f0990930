#include "cli/framework/parse.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "cli/framework/help.hpp"
#include "shared/base/error.hpp"
#include "shared/base/suggest.hpp"

namespace flow {
namespace {

/// What other tools call a command, and what does that job here.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kFamiliarCommands{
    {{"history", "runs"},
     {"kill", "cancel"},
     {"list", "runs"},
     {"ls", "runs"},
     {"ps", "runs"},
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

void declare_option(CLI::App& app, const Option& option) {
  std::string names(option.name);
  if (option.letter != '\0') names += {',', '-', option.letter};
  if (option.value.empty() || option.value_optional) {
    app.add_flag(names);
  } else {
    // Not a vector option, which would split "[a,b]".
    app.add_option(names)->type_size(1)->expected(1)->allow_extra_args(false)->take_all();
  }
}

void refuse_unknown_option(const CommandPath& path, const std::string& word) {
  std::vector<std::string_view> known;
  for (const Option* option : path.options()) known.push_back(option->name);
  throw usage_error(path, unknown_word("option", word.substr(0, word.find('=')), known));
}

void parse_options(const ScannedLine& line, Arguments& arguments) {
  if (const Option* option = line.awaiting_value) {
    throw usage_error(line.path,
                      std::string(option->name) + " needs a value: " + option_label(*option));
  }
  if (line.option_words.empty()) return;
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  const std::vector<const Option*> options = line.path.options();
  for (const Option* option : options) declare_option(app, *option);
  try {
    app.parse(std::vector(line.option_words.rbegin(), line.option_words.rend()));
  } catch (const CLI::ParseError& error) {
    throw usage_error(line.path, error.what());
  }
  for (const std::string& word : app.remaining()) refuse_unknown_option(line.path, word);
  for (const Option* option : options) {
    const std::string name(option->name);
    const auto& values = app.get_option(name)->results();
    if (values.size() > 1 && !option->value.empty() && !option->repeatable) {
      throw usage_error(line.path, name + " is given more than once");
    }
    const bool is_flag = option->value.empty() || option->value_optional;
    for (const std::string& value : values) {
      if (option->value.empty() && value != "true")
        throw usage_error(line.path, name + " takes no value");
      check_choice(name, option->choices, value);
      arguments.add(name, is_flag && value == "true" ? "" : value);
    }
  }
}

void check_subcommand(const ScannedLine& line) {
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

void parse_operands(const ScannedLine& line, Arguments& arguments) {
  const Command& command = line.path.last();
  if (command.handler == nullptr) {
    throw usage_error(line.path, "give a command: " + list_choices(subcommand_names(command)));
  }
  for (std::size_t i = 0; i < line.operands.size(); ++i) {
    const Positional* positional = positional_at(command, i);
    if (positional == nullptr) {
      throw usage_error(line.path, "unexpected argument '" + line.operands[i] + "'");
    }
    arguments.add(positional->name, line.operands[i]);
  }
  for (const Positional& positional : command.positionals) {
    const bool needed = positional.count != Count::kOptional && positional.count != Count::kAny;
    if (needed && !arguments.has(positional.name)) {
      throw usage_error(line.path, std::string(positional.name) + " is missing");
    }
  }
}

}  // namespace

Arguments parse_line(const ScannedLine& line) {
  Arguments arguments;
  check_subcommand(line);
  parse_options(line, arguments);
  if (!arguments.has("--help") && !arguments.has("--version")) parse_operands(line, arguments);
  return arguments;
}

}  // namespace flow
