#include "shared/base/json_stream.hpp"

#include <algorithm>
#include <utility>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// A user's value may have kMaxJsonDepth levels, and each group around its step adds some.
constexpr int kDeepestReply = 1000;

constexpr bool stands_for_itself(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

constexpr bool is_in_scalar(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '-' ||
         byte == '+' || byte == '.' || byte == 'E';
}

}  // namespace

void JsonReader::refuse() {
  throw Error(ErrorKind::kUnavailable, "bad_reply",
              "The reply is not flowd's: check --server and any proxy");
}

bool JsonReader::is_whole_object(std::string_view text) {
  try {
    JsonReader reader(text);
    reader.object({}, {});
    return reader.peek() == '\0' && reader.rest_.empty();
  } catch (const Error&) {
    return false;
  }
}

char JsonReader::peek() {
  for (; !rest_.empty(); rest_.remove_prefix(1)) {
    const char next = rest_.front();
    if (next != ' ' && next != '\n' && next != '\r' && next != '\t') return next;
  }
  return '\0';
}

bool JsonReader::take(char mark) {
  if (peek() != mark) return false;
  rest_.remove_prefix(1);
  return true;
}

template <typename Each>
void JsonReader::sequence(char open, char close, const Each& read) {
  if (!take(open) || ++depth_ > kDeepestReply) refuse();
  if (!take(close)) {
    do {
      if (!read()) return;
    } while (take(','));
    if (!take(close)) refuse();
  }
  --depth_;
}

std::string_view JsonReader::quoted() {
  if (peek() != '"') refuse();
  const char* const bytes = rest_.data();
  const std::size_t size = rest_.size();
  for (std::size_t at = 1; at < size && static_cast<unsigned char>(bytes[at]) >= ' '; ++at) {
    if (bytes[at] == '\\') {
      ++at;
    } else if (bytes[at] == '"') {
      rest_.remove_prefix(at + 1);
      return {bytes, at + 1};
    }
  }
  refuse();
}

std::string_view JsonReader::member_name() {
  const std::string_view written = quoted();
  if (!take(':')) refuse();
  return written;
}

template <typename Visit>
void JsonReader::walk(const Visit& visit) {
  const bool is_object = peek() == '{';
  sequence(is_object ? '{' : '[', is_object ? '}' : ']', [&] {
    const std::string_view name = is_object ? member_name() : "";
    return visit(name, text());
  });
}

void JsonReader::each(const std::function<bool(std::string_view, std::string_view)>& visit) {
  walk(visit);
}

bool JsonReader::null() { return peek() == 'n' && text() == "null"; }

std::string JsonReader::string() {
  const std::string_view written = quoted();
  if (!written.contains('\\')) return std::string(written.substr(1, written.size() - 2));
  Json value = Json::parse(written, nullptr, false);
  if (!value.is_string()) refuse();
  return std::move(value.get_ref<std::string&>());
}

std::string_view JsonReader::text() {
  const char first = peek();
  if (first == '"') return quoted();
  if (first == '{' || first == '[') {
    const std::string_view from = rest_;
    walk([](std::string_view /*name*/, std::string_view /*value*/) { return true; });
    return from.substr(0, from.size() - rest_.size());
  }
  const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_scalar));
  const bool is_number = first == '-' || (first >= '0' && first <= '9');
  if (!is_number && word != "null" && word != "true" && word != "false") refuse();
  rest_.remove_prefix(word.size());
  return word;
}

std::string_view JsonReader::text(const std::function<void()>& read) {
  peek();
  const std::string_view from = rest_;
  read();
  return from.substr(0, from.size() - rest_.size());
}

void JsonReader::list(const std::function<void()>& read_item) {
  sequence('[', ']', [&] {
    read_item();
    return true;
  });
}

void JsonReader::object(std::span<const FieldName> names, std::span<const Slot> slots) {
  auto expected = names.begin();  // flowd writes them in this order.
  sequence('{', '}', [&] {
    std::string_view name = member_name();
    name = name.substr(1, name.size() - 2);
    const auto known = expected != names.end() && expected->name == name
                           ? expected
                           : std::ranges::find(names, name, &FieldName::name);
    if (known == names.end()) {
      text();
      return true;
    }
    slots[known->index].read(*this, slots[known->index].value);
    expected = known + 1;
    return true;
  });
}

void JsonWriter::text(std::string_view json) {
  constexpr std::size_t kNotWorthCopying = std::size_t{64} << 10;
  if (!drain_ || json.size() < kNotWorthCopying) {
    out_ += json;
  } else if (drain()) {
    is_read_ = drain_(json);
  }
}

void JsonWriter::string(std::string_view value) {
  if (!std::ranges::all_of(value, stands_for_itself)) return text(dump_json(value));
  out_ += '"';
  out_ += value;
  out_ += '"';
}

void JsonWriter::item(bool is_first, std::optional<std::string_view> name) {
  if (!is_first) out_ += ',';
  if (!name) return;
  string(*name);
  out_ += ':';
}

void JsonWriter::object(std::span<const FieldName> names, std::span<const Slot> slots) {
  out_ += '{';
  std::string_view opening = "\"";
  for (const auto& [name, index] : names) {
    const Slot& slot = slots[index];
    if (slot.value == nullptr) continue;
    out_.append(std::exchange(opening, ",\"")).append(name).append("\":");
    slot.write(*this, slot.value);
  }
  out_ += '}';
}

bool JsonWriter::drain() {
  if (!drain_) return true;
  is_read_ = is_read_ && drain_(out_);
  out_.clear();
  return is_read_;
}

}  // namespace flow
