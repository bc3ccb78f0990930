#include "shared/base/json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "shared/base/error.hpp"

namespace flow {
namespace {

/// Builds the value itself because the library's callback parser is quadratic in a list of objects.
class StrictJsonBuilder {
 public:
  StrictJsonBuilder(Json& root, std::string_view what) : slot_(&root), what_(what) {}

  bool null() { return put(nullptr); }
  bool boolean(bool value) { return put(value); }
  bool number_integer(Json::number_integer_t value) { return put(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return put(value); }
  bool number_float(double value, const std::string& /*text*/) { return put(value); }
  bool string(std::string& value) { return put(std::move(value)); }
  bool binary(Json::binary_t& value) { return put(std::move(value)); }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    const auto [member, fresh] = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
    if (!fresh) throw invalid(fmt::format("{} repeats the key '{}': keep one", what_, name));
    slot_ = &member->second;
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) {
    constexpr std::size_t kLongestReason = 300;
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find("] ") + 2);
    // What was last read may be a secret.
    reason = reason.substr(0, std::min(reason.find("; last read"), kLongestReason));
    throw invalid(fmt::format("{} is not valid JSON: {}", what_, reason));
  }

 private:
  template <typename Value>
  bool put(Value&& value) {
    if (!open_.empty() && open_.back()->is_array()) {
      slot_ = &open_.back()->get_ref<Json::array_t&>().emplace_back(std::forward<Value>(value));
    } else {
      *slot_ = std::forward<Value>(value);
    }
    return true;
  }

  bool open(Json container) {
    if (open_.size() >= kMaxJsonDepth) {
      throw invalid(
          fmt::format("{} is nested more than {} levels deep: flatten it", what_, kMaxJsonDepth));
    }
    put(std::move(container));
    open_.push_back(slot_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json* slot_;
  std::vector<Json*> open_;
  std::string_view what_;
};

/// Counts by the punctuation alone, which takes no memory. Each value but the outermost follows a
/// comma, or is the first in its list or object.
bool has_more_json_values(std::string_view text, std::size_t most) {
  std::size_t values = 1;
  bool opened = false;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && values <= most; ++at) {
    const char byte = text[at];
    if (in_string) {
      if (byte == '\\') ++at;
      in_string = byte != '"';
    } else if (static_cast<unsigned char>(byte) > ' ') {
      if (byte == ',' || (opened && byte != ']' && byte != '}')) ++values;
      opened = byte == '[' || byte == '{';
      in_string = byte == '"';
    }
  }
  return values > most;
}

const Json* typed_member(const Json& object, std::string_view key, bool (Json::*has_type)() const,
                         std::string_view type) {
  const Json& value = member(object, key);
  if (value.is_null()) return nullptr;
  if (!(value.*has_type)()) throw invalid(fmt::format("'{}' must be {}", key, type));
  return &value;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what, std::size_t max_values) {
  if (text.size() > max_values && has_more_json_values(text, max_values)) {
    throw too_large(fmt::format(
        "{} has more than the limit of {} values: put the data in a file, and pass its path", what,
        max_values));
  }
  Json value;
  StrictJsonBuilder builder(value, what);
  Json::sax_parse(text, &builder);
  return value;
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string json_as_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() ? std::string() : dump_json(value);
}

const Json& member(const Json& object, std::string_view key) {
  static const Json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

std::string member_text(const Json& object, std::string_view key) {
  return json_as_text(member(object, key));
}

std::optional<std::string> optional_string(const Json& object, std::string_view key) {
  const Json* member = typed_member(object, key, &Json::is_string, "a string");
  return member != nullptr ? std::optional(member->get<std::string>()) : std::nullopt;
}

std::optional<std::int64_t> optional_integer(const Json& object, std::string_view key) {
  const Json* member = typed_member(object, key, &Json::is_number_integer, "a whole number");
  return member != nullptr ? std::optional(member->get<std::int64_t>()) : std::nullopt;
}

bool optional_flag(const Json& object, std::string_view key) {
  const Json* member = typed_member(object, key, &Json::is_boolean, "true or false");
  return member != nullptr && member->get<bool>();
}

std::string required_string(const Json& object, std::string_view key) {
  std::string value = optional_string(object, key).value_or("");
  if (value.empty()) throw invalid(fmt::format("'{}' is required: give a non-empty string", key));
  return value;
}

void require_known_keys(const Json& object, std::initializer_list<std::string_view> keys) {
  if (!object.is_object()) throw invalid("The body must be a JSON object");
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::contains(keys, key)) continue;
    throw invalid(fmt::format("Unknown key '{}'. Known keys: {}", key,
                              fmt::join(keys.begin(), keys.end(), ", ")));
  }
}

}  // namespace flow
