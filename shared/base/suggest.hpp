#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flow {

/// The known word that `word` is most likely a slip for, if any is close enough to offer.
std::optional<std::string> closest_match(std::string_view word,
                                         const std::vector<std::string>& known);

}  // namespace flow
