#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "shared/base/json_fwd.hpp"

// JSON as text, read and written in one pass. A tree of a large run would take ten times the memory
// and time.
namespace flow {

/// One value, kept as it was written.
struct RawJson {
  std::string json;  ///< Empty for null.

  static RawJson of(const Json& value);
  [[nodiscard]] Json parse() const;
  /// Defined in fields.hpp.
  template <typename T>
  [[nodiscard]] T as() const;
};

/// A member's name, and its place in its object's list of fields.
struct FieldName {
  std::string_view name;
  std::size_t index = 0;
};

/// Each call takes one value. They throw Error (bad_reply) where it is something else.
class JsonReader {
 public:
  struct Slot {
    void* value;
    void (*read)(JsonReader&, void*);
  };

  explicit JsonReader(std::string_view text) : rest_(text) {}
  static bool is_whole_object(std::string_view text);

  /// Takes nothing unless it is null.
  bool null();
  std::string string();
  /// Any value, as it is written.
  std::string_view text();
  /// The same, where `read` takes it.
  std::string_view text(const std::function<void()>& read);
  void list(const std::function<void()>& read_item);
  /// Members with other names are passed over.
  void object(std::span<const FieldName> names, std::span<const Slot> slots);

  [[noreturn]] static void refuse();

 private:
  char peek();
  bool take(char mark);
  std::string_view quoted();
  template <typename Each>
  void sequence(char open, char close, const Each& each);

  std::string_view rest_;
  int depth_ = 0;
};

class JsonWriter {
 public:
  struct Slot {
    const void* value;  ///< Null leaves the member out.
    void (*write)(JsonWriter&, const void*);
  };
  /// Gives false once nobody reads any more.
  using Drain = std::function<bool(std::string_view)>;

  explicit JsonWriter(Drain drain = nullptr) : drain_(std::move(drain)) {}

  void text(std::string_view json);
  /// Bytes that are not UTF-8 become U+FFFD.
  void string(std::string_view value);
  void object(std::span<const FieldName> names, std::span<const Slot> slots);

  /// Hands what is written so far to the drain, if there is one, and gives its answer.
  bool drain();
  std::string take() { return std::move(out_); }

 private:
  Drain drain_;
  bool is_read_ = true;
  std::string out_;
};

}  // namespace flow
