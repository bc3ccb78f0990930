#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shared/base/json_fwd.hpp"

namespace flow {

/// What ${{ }} references read. The values must stay valid while the Scope lives.
class Scope {
 public:
  virtual ~Scope() = default;
  virtual const Json& input() = 0;
  virtual const Json& item() = 0;
  virtual std::string run_id() = 0;
  /// For ${{ env.NAME }}; nothing where it is not set.
  virtual std::optional<std::string> variable(std::string_view name) = 0;
  /// The output of the step's latest success. Where there is none this is JSON null, and so is
  /// every path below it.
  virtual const Json& step_output(std::string_view step) = 0;
};

// Both substitute once, and throw an Error that names the reference where a path is missing.

std::string render_text(std::string_view text, Scope& scope);

/// Renders every string in `data`; one that is a whole reference keeps the value's type.
Json render_data(const Json& data, Scope& scope);

}  // namespace flow
