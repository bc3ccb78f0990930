#include "cli/framework/help.hpp"

#include <algorithm>

#include "cli/render/text.hpp"

namespace flow {
namespace {

struct HelpEntry {
  std::string label;
  std::string text;
};

class HelpPage {
 public:
  explicit HelpPage(const Terminal& terminal)
      : terminal_(terminal),
        width_(terminal.width == 0 ? 100 : std::clamp<std::size_t>(terminal.width, 30, 100)) {}

  void paragraph(std::string_view text, std::size_t indent = 0) {
    for (const std::string& line : wrap(text, width_ - indent)) {
      text_.append(indent, ' ').append(line).push_back('\n');
    }
  }

  void line(const std::string& text = "") { text_ += text + '\n'; }
  void heading(std::string_view title) { line('\n' + terminal_.paint(title, Colour::kBold)); }

  void section(std::string_view title, const std::vector<HelpEntry>& entries) {
    if (entries.empty()) return;
    heading(title);
    std::size_t longest = 0;
    for (const HelpEntry& entry : entries) longest = std::max(longest, entry.label.size());
    const bool side_by_side = longest + 4 <= width_ / 2;
    for (const HelpEntry& entry : entries) {
      const std::string label = "  " + entry.label;
      if (!side_by_side) line(label);
      const std::size_t start = text_.size();
      paragraph(entry.text, side_by_side ? longest + 4 : 6);
      if (side_by_side) text_.replace(start, label.size(), label);
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Terminal terminal_;
  std::size_t width_;
  std::string text_;
};

std::vector<HelpEntry> command_entries(const Command& command) {
  std::vector<HelpEntry> entries;
  for (const Command& below : command.subcommands) {
    if (below.summary.empty()) continue;
    entries.push_back({std::string(below.name), std::string(below.summary)});
  }
  return entries;
}

std::vector<HelpEntry> positional_entries(const Command& command) {
  std::vector<HelpEntry> entries;
  entries.reserve(command.positionals.size());
  for (const Positional& each : command.positionals) {
    entries.push_back({std::string(each.name), std::string(each.help)});
  }
  return entries;
}

std::vector<HelpEntry> option_entries(const CommandPath& path) {
  std::vector<HelpEntry> entries;
  for (const Option* option : path.options()) {
    if (option->name == "--version" && path.commands.size() > 1) continue;
    entries.push_back({option_label(*option), describe_argument(option->help, option->choices)});
  }
  return entries;
}

std::string positional_usage(const Positional& positional) {
  std::string name(positional.name);
  switch (positional.count) {
    case Count::kOne:
      break;
    case Count::kOptional:
      return '[' + name + ']';
    case Count::kOneOrMore:
      return name + "...";
    case Count::kAny:
      return '[' + name + "]...";
    case Count::kVerbatim:
      return "-- " + name + "...";
    case Count::kAfterDashes:
      return "[-- " + name + "...]";
  }
  return name;
}

}  // namespace

std::string help_text(const CommandPath& path, const Terminal& terminal) {
  const Command& command = path.last();
  HelpPage page(terminal);
  page.paragraph(command.summary);
  page.line('\n' + terminal.paint("Usage:", Colour::kBold) + ' ' + usage_line(path));
  for (const std::string_view text : paragraphs(command.details)) {
    page.line();
    page.paragraph(text);
  }
  page.section("Commands:", command_entries(command));
  page.section("Arguments:", positional_entries(command));
  page.section("Options:", option_entries(path));
  if (!command.examples.empty()) page.heading("Examples:");
  for (const Example& example : command.examples) {
    page.line("  " + terminal.paint(example.line, Colour::kCyan));
    if (!example.help.empty()) page.paragraph(example.help, 6);
  }
  return page.text();
}

std::string usage_line(const CommandPath& path) {
  const Command& command = path.last();
  std::string usage = path.name();
  if (!command.options.empty()) usage += " [OPTIONS]";
  for (const Positional& each : command.positionals) usage += ' ' + positional_usage(each);
  if (!command.subcommands.empty()) usage += command.handler == nullptr ? " COMMAND" : " [COMMAND]";
  return usage;
}

std::string option_label(const Option& option) {
  std::string label;
  if (option.letter != '\0') label = {'-', option.letter, ',', ' '};
  label += option.name;
  if (option.value_optional) return label + "[=" + std::string(option.value) + ']';
  return option.value.empty() ? label : label + ' ' + std::string(option.value);
}

std::string describe_argument(std::string_view help, const std::vector<std::string_view>& choices) {
  return std::string(help) + (choices.empty() ? "" : " (" + list_choices(choices) + ')');
}

std::string list_choices(const std::vector<std::string_view>& choices) {
  std::string list;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    list.append(i == 0 ? "" : i + 1 == choices.size() ? " or " : ", ").append(choices[i]);
  }
  return list;
}

std::vector<std::string_view> subcommand_names(const Command& command) {
  std::vector<std::string_view> names;
  for (const Command& below : command.subcommands) {
    if (!below.summary.empty()) names.push_back(below.name);
  }
  return names;
}

std::vector<std::string_view> paragraphs(std::string_view details) {
  std::vector<std::string_view> found;
  while (!details.empty()) {
    const std::string_view text = details.substr(0, details.find('\n'));
    if (!text.empty()) found.push_back(text);
    details.remove_prefix(std::min(text.size() + 1, details.size()));
  }
  return found;
}

}  // namespace flow
