#pragma once

#include <string>
#include <string_view>

#include "shared/flow/keys.hpp"

namespace flow {

struct SyntaxNode;

/// A mapping that holds an unknown key.
struct KeyPlace {
  const SyntaxNode& mapping;
  KeyList known;
  bool takes_needs = true;  ///< False for a step outside `parallel`.
};

/// The likely fix for an unknown key. It knows keys that belong elsewhere, and what other runners
/// call ours. It offers no key that the mapping would refuse.
std::string suggest_key(std::string_view key, const KeyPlace& place);

}  // namespace flow
