#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/framework/command_path.hpp"
#include "cli/render/terminal.hpp"

namespace flow {

std::string help_text(const CommandPath& path, const Terminal& terminal);

/// "flowctl logs [OPTIONS] RUN"
std::string usage_line(const CommandPath& path);
/// "-i, --set KEY=VALUE"
std::string option_label(const Option& option);
/// The help of an argument, with its choices.
std::string describe_argument(std::string_view help, const std::vector<std::string_view>& choices);
/// "a, b or c"
std::string list_choices(const std::vector<std::string_view>& choices);
/// Those that are not hidden.
std::vector<std::string_view> subcommand_names(const Command& command);
std::vector<std::string_view> paragraphs(std::string_view details);

}  // namespace flow
