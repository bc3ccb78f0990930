#pragma once

#include <string>
#include <string_view>

#include "shared/flow/keys.hpp"

namespace flow {

struct SyntaxNode;

/// At the top of a file. Editors look for `$schema`, and `x-` keys are a place to keep anchors.
inline bool is_ignored_key(std::string_view key) {
  return key == "$schema" || key.starts_with("x-");
}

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
