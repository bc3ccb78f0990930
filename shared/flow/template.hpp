#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The syntax of ${{ }} references, which the checker and the renderer share.
namespace flow {

inline constexpr std::string_view kReferenceOpen = "${{";

struct Reference {
  enum class Root : std::uint8_t {
    kInput,
    kStepOutput,
    kItem,
    kRunId,
    kVariable,
    kQuoted  ///< As ${{ '$HOME' }}, which stands for the text between the quotes.
  };

  Root root = Root::kInput;
  std::string name;               ///< Of the step or the variable, or the quoted text.
  std::vector<std::string> path;  ///< Below the root: keys, and indexes in decimal.
  std::string_view written;       ///< With its braces, inside the text that was searched.
};

/// The first reference in the text. Throws an Error that says how to mend a malformed one.
std::optional<Reference> find_reference(std::string_view text);

/// The text that follows a reference found in it.
std::string_view text_after(const Reference& reference, std::string_view text);

inline bool holds_reference(std::string_view text) {
  return text.find(kReferenceOpen) != std::string_view::npos;
}

}  // namespace flow
