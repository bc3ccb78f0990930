#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "shared/flow/definition.hpp"

namespace flow {

/// Of one file, and of all the values that a list of files gives.
inline constexpr std::size_t kMaxDotenvBytes = std::size_t{256} << 10;

/// The caller's own variables, which `${NAME}` reads before those of the files.
using VariableLookup = std::function<std::optional<std::string_view>(std::string_view name)>;

/// Adds a dotenv file's variables to `variables`, over those that it has. Nothing is executed.
/// Throws an Error that starts with `path:line`, and quotes no value, as any may be a secret.
void read_dotenv(std::string_view bytes, const std::string& path, const VariableLookup& callers,
                 Variables& variables);

/// The same, with an Error also where the file cannot be read.
void read_dotenv_file(const std::string& path, const VariableLookup& callers, Variables& variables);

}  // namespace flow
