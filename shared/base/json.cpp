#include "shared/base/json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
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
    const auto [member, fresh] = open_.back()->emplace(name, nullptr);
    if (!fresh) throw invalid(fmt::format("{} repeats the key '{}': keep one", what_, name));
    slot_ = &*member;
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) {
    constexpr std::size_t kLongestQuote = 300;
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find("] ") + 2);
    throw invalid(fmt::format("{} is not valid JSON: {}", what_, reason.substr(0, kLongestQuote)));
  }

 private:
  bool put(Json value) {
    if (!open_.empty() && open_.back()->is_array()) slot_ = &open_.back()->emplace_back();
    *slot_ = std::move(value);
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

const Json* typed_member(const Json& object, std::string_view key, bool (Json::*has_type)() const,
                         std::string_view type) {
  const Json& value = member(object, key);
  if (value.is_null()) return nullptr;
  if (!(value.*has_type)()) throw invalid(fmt::format("'{}' must be {}", key, type));
  return &value;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what) {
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
    if (std::ranges::find(keys, key) != keys.end()) continue;
    throw invalid(fmt::format("Unknown key '{}'. Known keys: {}", key,
                              fmt::join(keys.begin(), keys.end(), ", ")));
  }
}

}  // namespace flow
