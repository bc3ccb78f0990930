#pragma once

#include <cstddef>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "shared/base/json_fwd.hpp"

namespace flow {

inline constexpr int kMaxJsonDepth = 64;

/// Parses JSON from outside. Refuses repeated keys and nesting past kMaxJsonDepth with an Error
/// that starts with `what`, such as "--input". A value costs 16 to 150 bytes however short it is
/// written, so text with more than `max_values`, lists and objects included, is refused as too
/// large before any is built.
Json parse_json(std::string_view text, std::string_view what,
                std::size_t max_values = std::numeric_limits<std::size_t>::max());

/// Never throws: bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const Json& value, int indent = -1);

/// A value as a command sees it: a string's own text, nothing for null, JSON for the rest.
std::string json_as_text(const Json& value);

/// A member of an object from the API as text; empty where it is null or absent.
std::string member_text(const Json& object, std::string_view key);
/// The member itself; null where it is absent or `object` is null.
const Json& member(const Json& object, std::string_view key);

/// An optional member of an object from outside. Absent and null are alike; another type is an
/// Error that names the key.
std::optional<std::string> optional_string(const Json& object, std::string_view key);
std::optional<std::int64_t> optional_integer(const Json& object, std::string_view key);
bool optional_flag(const Json& object, std::string_view key);
std::string required_string(const Json& object, std::string_view key);

/// Refuses anything but an object with only these keys.
void require_known_keys(const Json& object, std::initializer_list<std::string_view> keys);

}  // namespace flow
