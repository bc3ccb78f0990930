#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cli/framework/command.hpp"

namespace flow {

/// flowctl, then each command below it down to the one meant.
struct CommandPath {
  std::vector<const Command*> commands;

  [[nodiscard]] const Command& last() const { return *commands.back(); }
  /// "flowctl secret set"
  [[nodiscard]] std::string name() const;
  [[nodiscard]] CommandPath below(const Command& subcommand) const;
  /// Those of the last command, then of the ones above it, less those that it is `without`.
  [[nodiscard]] std::vector<const Option*> options() const;
  /// By "--name" or "-n"; null where there is none.
  [[nodiscard]] const Option* find_option(std::string_view word) const;
};

const Command* find_subcommand(const Command& parent, std::string_view name);

/// The positional that takes the operand at `index`; null where there are too many.
const Positional* positional_at(const Command& command, std::size_t index);

}  // namespace flow
