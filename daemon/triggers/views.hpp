#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

#include "daemon/store/deliveries.hpp"
#include "daemon/triggers/trigger.hpp"
#include "shared/json.hpp"

// Triggers and deliveries as docs/triggers.md gives them.
namespace flow {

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

Json trigger_json(const TriggerRecord& row);
/// With the secret, where that is new.
Json trigger_json(const Trigger& trigger);

Json delivery_json(const DeliveryRecord& delivery);

/// Throws Error.
DeliveryOutcome parse_delivery_outcome(std::string_view name);

}  // namespace flow
