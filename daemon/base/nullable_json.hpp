#pragma once

#include <optional>
#include <type_traits>

#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// A value as the API shows it, or null.
template <typename T>
Json nullable_json(const std::optional<T>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_same_v<T, WallTime>) {
    return format_time(*value);
  } else if constexpr (std::is_same_v<T, RunId>) {
    return value->text;
  } else {
    return *value;
  }
}

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace flow
