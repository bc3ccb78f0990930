#include <algorithm>

#include "shared/base/json.hpp"
#include "shared/flow/syntax/builder.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

constexpr std::string_view kJsonSpace = " \t\n";

/// Past the comment that starts at `at`; `at` itself if none does, or if it never ends.
std::size_t json_comment_end(std::string_view text, std::size_t at) {
  if (text.substr(at).starts_with("//")) return std::min(text.find('\n', at), text.size());
  if (!text.substr(at).starts_with("/*")) return at;
  const std::size_t close = text.find("*/", at + 2);
  return close == std::string_view::npos ? at : close + 2;
}

/// Past the string, number or word that starts at `at`.
std::size_t json_scalar_end(std::string_view text, std::size_t at) {
  if (text[at] != '"') return std::min(text.find_first_of(" \t\n,:]}/", at), text.size());
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return std::min(at + 1, text.size());
}

/// What the library's parser lacks: it takes no trailing commas, and tells no positions.
struct PreparedJson {
  std::string text;                   ///< With spaces in place of comments and trailing commas.
  std::vector<std::uint32_t> starts;  ///< Of each key and value, in order.
};

PreparedJson prepare_json(SourceFile& source) {
  const std::string_view text = source.text();
  PreparedJson prepared{.text = std::string(text)};
  bool after_value = false;
  std::size_t comma = std::string_view::npos;  // The last token, if a comma after a value.
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const char first = text[at];
    end = at + 1;
    if (first == ' ' || first == '\n' || first == '\t') continue;
    if (first == '/') {
      end = json_comment_end(text, at);
      if (end == at) source.abandon(at, "this is not a whole comment; write // ... or /* ... */");
      prepared.text.replace(at, end - at, end - at, ' ');
      continue;
    }
    const bool closes = first == ']' || first == '}';
    const bool opens = first == '[' || first == '{';
    const bool separates = first == ',' || first == ':';
    if (closes && comma != std::string_view::npos) prepared.text[comma] = ' ';
    comma = first == ',' && after_value ? at : std::string_view::npos;
    after_value = !opens && !separates;
    if (closes || separates) continue;
    prepared.starts.push_back(static_cast<std::uint32_t>(at));
    if (!opens) end = json_scalar_end(text, at);
  }
  return prepared;
}

class JsonSyntaxHandler {
 public:
  JsonSyntaxHandler(SourceFile& source, const std::vector<std::uint32_t>& starts)
      : source_(source), builder_(source), starts_(starts) {}

  [[nodiscard]] const SyntaxNode& root() const { return *builder_.root(); }

  bool null() { return scalar(Kind::kNull, ""); }
  bool boolean(bool value) { return scalar(Kind::kLiteral, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return scalar(Kind::kLiteral, std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) {
    return scalar(Kind::kLiteral, std::to_string(value));
  }
  bool number_float(double /*value*/, const std::string& text) {
    return scalar(Kind::kLiteral, text);
  }
  bool string(const std::string& value) { return scalar(Kind::kString, value); }
  bool key(const std::string& name) { return string(name); }
  static bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Kind::kMap); }
  bool start_array(std::size_t /*size*/) { return open(Kind::kList); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(std::size_t read, const std::string& /*token*/, const Json::exception& error) {
    std::string_view reason = error.what();
    reason = reason.substr(0, reason.find("; last read"));
    const std::size_t dash = reason.find(" - ");
    reason.remove_prefix(dash != std::string_view::npos ? dash + 3 : reason.find("] ") + 2);
    // The parser has read to the end of the token that it did not expect.
    const std::size_t last_read = std::max<std::size_t>(read, 1) - 1;
    const std::size_t at = next_ < starts_.size() ? starts_[next_] : last_read;
    source_.abandon(std::min(at, last_read),
                    "this is not valid JSON: " + excerpt(reason, 200) +
                        "; check the commas, brackets and double quotes up to here");
  }

 private:
  using Kind = SyntaxNode::Kind;

  std::size_t next_start() { return next_ < starts_.size() ? starts_[next_++] : 0; }

  bool scalar(Kind kind, std::string text) {
    builder_.scalar(kind, next_start(), std::move(text));
    return true;
  }

  bool open(Kind kind) {
    builder_.open(kind, next_start());
    return true;
  }

  bool close() {
    builder_.close();
    return true;
  }

  SourceFile& source_;
  SyntaxBuilder builder_;
  const std::vector<std::uint32_t>& starts_;
  std::size_t next_ = 0;
};

}  // namespace

const SyntaxNode& parse_json_syntax(SourceFile& source) {
  const PreparedJson prepared = prepare_json(source);
  JsonSyntaxHandler handler(source, prepared.starts);
  Json::sax_parse(prepared.text, &handler);
  return handler.root();
}

bool opens_like_json(std::string_view text) {
  const auto skip_space = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(kJsonSpace), text.size()));
  };
  skip_space();
  if (text.starts_with('{')) {
    text.remove_prefix(1);
    skip_space();
    if (text.starts_with('"')) return true;
  }
  return text.starts_with("//") || text.starts_with("/*");
}

}  // namespace flow
