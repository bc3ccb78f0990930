#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/framework/arguments.hpp"
#include "cli/framework/command_path.hpp"

namespace flow {

/// A command line, whole or half typed, as CLI11 reads it. Nothing is checked yet.
struct ParsedLine {
  struct Given {
    const Option* option;
    std::string value;          ///< Empty where there is none.
    bool is_next_word = false;  ///< An optional value, which could have been an operand.
  };

  CommandPath path;
  std::vector<Given> options;
  std::vector<std::string> unknown_options;
  std::vector<std::string> operands;
  const Option* awaiting_value = nullptr;  ///< The last word is this option.
  bool options_ended = false;
  std::optional<std::size_t> operands_before_dashes;  ///< Set where there is a `--`.

  [[nodiscard]] std::optional<std::string> find(std::string_view option) const;
  /// What the operand at that place is. Null where there can be none.
  [[nodiscard]] const Positional* positional_for(std::size_t operand) const;
};

ParsedLine parse_line(const Command& root, std::span<const std::string> words);

/// Checks a line against its command's description. Throws an Error that suggests the remedy.
/// With --help or --version, nothing need be complete.
Arguments check_line(ParsedLine line);

}  // namespace flow
