#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "shared/base/json_fwd.hpp"
#include "shared/base/json_stream.hpp"
#include "shared/base/split.hpp"
#include "shared/base/time.hpp"

/// Makes a struct a JSON object with these members, under their own names, for both reading and
/// writing. A member may be a string, number, bool or WallTime, an enum with `name_of` and
/// `read_name`, another such struct, a vector, an optional (null), or one of the types below.
/// Reading passes over unknown members, and leaves absent and null ones at their defaults.
#define FLOW_FIELDS(...)                                                            \
  static constexpr auto kFieldNames =                                               \
      ::flow::sorted_field_names<::flow::count_fields(#__VA_ARGS__)>(#__VA_ARGS__); \
  void with_fields(const auto& use) { use(__VA_ARGS__); }                           \
  void with_fields(const auto& use) const { use(__VA_ARGS__); }

namespace flow {

/// One value, kept as it was written.
struct RawJson {
  std::string json;  ///< Empty for null.

  static RawJson of(const Json& value);
  [[nodiscard]] Json parse() const;
  template <typename T>
  [[nodiscard]] T as() const;
};

/// Null where it is empty.
struct TextOrNull : std::string {
  TextOrNull() = default;
  TextOrNull(std::string text) : std::string(std::move(text)) {}
  TextOrNull(const char* text) : std::string(text) {}
};

/// Left out of its object where it has no value.
template <typename T>
struct Omittable : std::optional<T> {
  using std::optional<T>::optional;

  [[nodiscard]] const T& or_empty() const {
    static const T kEmpty{};
    return *this ? **this : kEmpty;
  }
};

/// A value with the text that it was read from, which also has the members that T does not know.
template <typename T>
struct WithJson : T, RawJson {
  using Value = T;

  WithJson() = default;
  WithJson(T value) : T(std::move(value)) {}
  WithJson(RawJson text) : T(text.as<T>()), RawJson(std::move(text)) {}
};

/// A value that may be too large to hold. Where `write` is set, it stands in for the value.
template <typename T>
struct Streamed : T {
  using Value = T;

  std::function<void(JsonWriter&)> write;
};

consteval std::size_t count_fields(std::string_view list) {
  return static_cast<std::size_t>(std::ranges::count(list, ',')) + 1;
}

template <std::size_t kCount>
consteval std::array<FieldName, kCount> sorted_field_names(std::string_view list) {
  std::array<FieldName, kCount> names;
  for (std::size_t index = 0; index < kCount; ++index) {
    list.remove_prefix(list.find_first_not_of(", "));
    names[index] = {list.substr(0, list.find_first_of(", ")), index};
    list.remove_prefix(names[index].name.size());
  }
  std::ranges::sort(names, {}, &FieldName::name);
  return names;
}

template <typename T>
concept HasFields = requires { T::kFieldNames; };

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <typename T>
void read_json(JsonReader& in, T& value);
template <typename T>
void write_json(JsonWriter& out, const T& value);

template <typename T>
JsonReader::Slot slot_to_read(T& member) {
  return {&member, [](JsonReader& in, void* value) { read_json(in, *static_cast<T*>(value)); }};
}

template <typename T>
JsonWriter::Slot slot_to_write(const T& member) {
  if constexpr (kIsA<T, Omittable>) {
    if (!member) return {};
  }
  return {&member, [](JsonWriter& out, const void* value) {
            write_json(out, *static_cast<const T*>(value));
          }};
}

template <typename T>
void read_json(JsonReader& in, T& value) {
  if (in.null()) return;
  if constexpr (kIsA<T, WithJson>) {
    value.json = in.text([&] { read_json<typename T::Value>(in, value); });
  } else if constexpr (kIsA<T, Streamed>) {
    read_json<typename T::Value>(in, value);
  } else if constexpr (HasFields<T>) {
    value.with_fields(
        [&](auto&... member) { in.object(T::kFieldNames, std::array{slot_to_read(member)...}); });
  } else if constexpr (kIsA<T, std::optional> || kIsA<T, Omittable>) {
    typename T::value_type present{};
    read_json(in, present);
    value.emplace(std::move(present));
  } else if constexpr (kIsA<T, std::vector>) {
    // Growing by halves would move a long list of large elements again and again.
    constexpr std::size_t kSample = 256;
    constexpr std::size_t kMostReserved = 1U << 17U;
    in.list([&, at_start = in.bytes_left()] {
      if (value.size() == kSample)
        value.reserve(
            std::min(2 * kSample * at_start / (at_start - in.bytes_left()), kMostReserved));
      read_json(in, value.emplace_back());
    });
  } else if constexpr (std::same_as<T, RawJson>) {
    value.json = in.text();
  } else if constexpr (std::derived_from<T, std::string>) {
    value = in.string();
  } else if constexpr (std::same_as<T, WallTime>) {
    value = parse_time(in.string());
  } else if constexpr (std::is_enum_v<T>) {
    read_name(in.string(), value);
  } else if constexpr (std::same_as<T, bool>) {
    value = in.text() == "true";
  } else {
    const std::optional<T> number = parse_all_as<T>(in.text());
    if (!number) JsonReader::refuse();
    value = *number;
  }
}

template <typename T>
void write_json(JsonWriter& out, const T& value) {
  if constexpr (kIsA<T, WithJson>) {
    value.json.empty() ? write_json<typename T::Value>(out, value) : out.text(value.json);
  } else if constexpr (kIsA<T, Streamed>) {
    value.write ? value.write(out) : write_json<typename T::Value>(out, value);
  } else if constexpr (HasFields<T>) {
    value.with_fields([&](const auto&... member) {
      out.object(T::kFieldNames, std::array{slot_to_write(member)...});
    });
  } else if constexpr (kIsA<T, std::optional> || kIsA<T, Omittable>) {
    value ? write_json(out, *value) : out.text("null");
  } else if constexpr (kIsA<T, std::vector>) {
    out.text("[");
    for (const auto& item : value) {
      out.item(&item == value.data());
      write_json(out, item);
    }
    out.text("]");
  } else if constexpr (std::same_as<T, RawJson>) {
    out.text(value.json.empty() ? std::string_view("null") : value.json);
  } else if constexpr (std::derived_from<T, std::string>) {
    std::same_as<T, TextOrNull>&& value.empty() ? out.text("null") : out.string(value);
  } else if constexpr (std::same_as<T, WallTime>) {
    out.string(format_time(value));
  } else if constexpr (std::is_enum_v<T>) {
    out.string(name_of(value));
  } else if constexpr (std::same_as<T, bool>) {
    out.text(value ? "true" : "false");
  } else {
    out.text(std::to_string(value));
  }
}

template <typename T>
T RawJson::as() const {
  T value{};
  JsonReader in(json);
  if (!json.empty()) read_json(in, value);
  return value;
}

template <typename T>
RawJson to_raw_json(const T& value) {
  JsonWriter out;
  write_json(out, value);
  return {out.take()};
}

/// Lets such a struct stand where a Json is wanted. Large replies use a JsonWriter instead.
template <HasFields T>
void to_json(Json& json, const T& value) {
  json = to_raw_json(value).parse();
}

}  // namespace flow
