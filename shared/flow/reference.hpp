#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/json_fwd.hpp"
#include "shared/base/json_text.hpp"

// ${{ }} references: their syntax, and their values.
namespace flow {

inline constexpr std::string_view kReferenceOpen = "${{";

struct Reference {
  enum class Root : std::uint8_t {
    kInput,
    kStepOutput,
    kStepStatus,
    kItem,
    kRunId,
    kScheduledAt,
    kVisit,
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

inline bool holds_reference(std::string_view text) { return text.contains(kReferenceOpen); }

/// The part of `root` that the reference's path leads to. Throws an Error that names the reference
/// where there is none.
JsonText follow_path(JsonText root, const Reference& reference);

/// What ${{ }} references read.
class Scope {
 public:
  virtual ~Scope() = default;

  /// For a reference to the input, the item or the output of a step's latest success. Where a step
  /// has no success its output is null, and so is every path below it.
  virtual JsonText data(const Reference& reference) = 0;

  virtual std::string run_id() = 0;
  /// For ${{ env.NAME }}; nothing where it is not set.
  virtual std::optional<std::string> variable(std::string_view name) = 0;
};

// These substitute once, and throw an Error that names the reference where a path is missing.

std::string render_text(std::string_view text, Scope& scope);
std::vector<std::string> render_texts(const std::vector<std::string>& texts, Scope& scope);

/// Renders every string in `data`; one that is a whole reference keeps the value's type.
JsonText render_data(const Json& data, Scope& scope);

}  // namespace flow
