#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace flow {

/// A value as written, in YAML or JSON. Scalars keep their text, as only the key that holds one
/// knows whether `1.10` is a number. An alias is a second pointer to its anchor's node.
struct SyntaxNode {
  enum class Kind : std::uint8_t {
    kNull,     ///< Its text is empty, or YAML's spelling of it.
    kPlain,    ///< Unquoted YAML.
    kString,   ///< Quoted, or a block scalar.
    kLiteral,  ///< A JSON number, true or false.
    kList,
    kMap
  };

  Kind kind = Kind::kNull;
  std::uint32_t offset = 0;  ///< In the source's text.
  std::string text;
  std::vector<const SyntaxNode*> children;  ///< A map's are key, value, key, value...

  [[nodiscard]] bool is_null() const { return kind == Kind::kNull; }
  [[nodiscard]] bool is_list() const { return kind == Kind::kList; }
  [[nodiscard]] bool is_map() const { return kind == Kind::kMap; }
  [[nodiscard]] bool is_scalar() const { return !is_list() && !is_map(); }
  [[nodiscard]] bool is_unquoted() const { return kind == Kind::kPlain || kind == Kind::kLiteral; }

  /// A map's value for the key, or the key's own node. Null where there is none.
  [[nodiscard]] const SyntaxNode* find(std::string_view key) const;
  [[nodiscard]] const SyntaxNode* find_key(std::string_view key) const;

  /// Calls `visit(key, value)` for each member of a map.
  template <typename Visit>
  void for_each_member(Visit visit) const {
    if (!is_map()) return;
    for (std::size_t i = 0; i < children.size(); i += 2) visit(*children[i], *children[i + 1]);
  }
};

/// One file's text, the nodes parsed from it, and the problems found in it so far.
class SourceFile {
 public:
  /// `error_code` is that of the Error it throws. Throws at once for too large or broken text.
  SourceFile(std::string_view bytes, std::string path, std::string error_code);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// As JSON or YAML. The text decides and not the file's name, as a stored definition is JSON
  /// whatever its file was. Throws where the syntax is wrong.
  const SyntaxNode& parse();

  SyntaxNode& add_node(SyntaxNode::Kind kind, std::size_t offset, std::string text = {});

  /// Where a part of a scalar's text stands, or the scalar's start if escapes hide it.
  [[nodiscard]] std::size_t locate(const SyntaxNode& scalar, std::string_view part) const;

  /// Notes a problem and goes on, until there are too many to be of use.
  void report(std::size_t offset, std::string message);
  void report(const SyntaxNode& node, std::string message) {
    report(node.offset, std::move(message));
  }
  /// For a problem that makes the rest unreadable.
  [[noreturn]] void abandon(std::size_t offset, std::string message);
  [[nodiscard]] bool has_problems() const { return !problems_.empty(); }
  /// Throws one Error for all problems, if there are any.
  void throw_problems() const;

 private:
  [[noreturn]] void throw_error() const;

  std::string path_;
  std::string error_code_;
  std::string text_;
  std::deque<SyntaxNode> nodes_;
  std::set<std::pair<std::size_t, std::string>> problems_;  ///< A set, as aliases repeat them.
  std::size_t reports_ = 0;
};

/// Each throws the source's Error where the syntax is wrong.
const SyntaxNode& parse_json_syntax(SourceFile& source);
const SyntaxNode& parse_yaml_syntax(SourceFile& source);

/// Whether the text opens as JSON does: with a comment, or with a brace and then a quoted key.
bool opens_like_json(std::string_view text);

}  // namespace flow
