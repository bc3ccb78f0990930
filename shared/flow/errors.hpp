#pragma once

#include <string>
#include <vector>

#include "shared/base/error.hpp"

namespace flow {

inline constexpr const char* kInvalidDefinition = "invalid_definition";

/// Joins the loader's errors for several files into one of the same form.
class DefinitionErrors {
 public:
  /// Throws once there are more problems than are of use.
  void add(const Error& error);
  void throw_any() const;

 private:
  std::vector<Error> errors_;
  std::size_t problems_ = 0;
};

}  // namespace flow
