#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// JSON as text, read and written in one pass. A tree of a large run would take ten times the memory
// and time.
namespace flow {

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

  [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }

  /// Takes nothing unless it is null.
  bool null();
  std::string string();
  /// Any value, as it is written.
  std::string_view text();
  /// The same, where `read` takes it.
  std::string_view text(const std::function<void()>& read);
  void list(const std::function<void()>& read_item);
  /// Gives `visit` the text of each member's name and value, or for a list no name and each
  /// element. It stops where that gives false, and nothing more can then be read.
  void each(const std::function<bool(std::string_view name, std::string_view value)>& visit);
  /// Members with other names are passed over.
  void object(std::span<const FieldName> names, std::span<const Slot> slots);

  [[noreturn]] static void refuse();

 private:
  char peek();
  bool take(char mark);
  std::string_view quoted();
  std::string_view member_name();
  template <typename Visit>
  void walk(const Visit& visit);
  template <typename Each>
  void sequence(char open, char close, const Each& read);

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
  /// Before each element of a list, or with its name before each member of an object.
  void item(bool is_first, std::optional<std::string_view> name = std::nullopt);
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
