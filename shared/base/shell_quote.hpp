#pragma once

#include <string>
#include <string_view>

namespace flow {

/// The word as it must be typed in a shell.
std::string shell_quote(std::string_view word);

}  // namespace flow
