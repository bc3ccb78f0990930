#include "shared/flow/syntax/source.hpp"

#include <fmt/format.h>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

/// Lines and columns count from 1, and columns count characters.
struct TextCursor {
  std::size_t offset = 0;
  std::size_t line = 1;
  std::size_t column = 1;

  void advance(std::string_view text, std::size_t target) {
    for (; offset < std::min(target, text.size()); ++offset) {
      if (text[offset] == '\n') {
        ++line;
        column = 1;
      } else if (!is_utf8_continuation(text[offset])) {
        ++column;
      }
    }
  }
};

/// The index of the key among the children, or their count.
std::size_t member_index(const SyntaxNode& map, std::string_view key) {
  std::size_t index = map.is_map() ? 0 : map.children.size();
  while (index < map.children.size() && map.children[index]->text != key) index += 2;
  return index;
}

}  // namespace

const SyntaxNode* SyntaxNode::find(std::string_view key) const {
  const std::size_t index = member_index(*this, key);
  return index < children.size() ? children[index + 1] : nullptr;
}

const SyntaxNode* SyntaxNode::find_key(std::string_view key) const {
  const std::size_t index = member_index(*this, key);
  return index < children.size() ? children[index] : nullptr;
}

SourceFile::SourceFile(std::string_view bytes, std::string path, std::string error_code)
    : path_(std::move(path)), error_code_(std::move(error_code)) {
  if (bytes.size() > kMaxDefinitionBytes) {
    abandon(0, fmt::format("this is larger than the limit of {} MiB; move data into files that "
                           "steps read",
                           kMaxDefinitionBytes >> 20));
  }
  text_ = decode_text(bytes);
  // yaml-cpp takes U+0004 for the end of its input, and would drop what follows.
  const std::size_t broken =
      std::min({find_invalid_utf8(text_), text_.find('\0'), text_.find('\4')});
  if (broken != std::string::npos) {
    abandon(broken, "this is not text in UTF-8 or UTF-16; save the file as UTF-8");
  }
  if (text_.starts_with("```")) {
    abandon(0, "this starts with a Markdown code fence; remove the two lines with ```");
  }
}

const SyntaxNode& SourceFile::parse() {
  if (!opens_like_json(text_)) return parse_yaml_syntax(*this);
  try {
    return parse_json_syntax(*this);
  } catch (const Error&) {
    if (!path_.ends_with(".yaml") && !path_.ends_with(".yml")) throw;
  }
  *this = SourceFile(text_, path_, error_code_);
  return parse_yaml_syntax(*this);
}

SyntaxNode& SourceFile::add_node(SyntaxNode::Kind kind, std::size_t offset, std::string text) {
  return nodes_.emplace_back(SyntaxNode{
      .kind = kind, .offset = static_cast<std::uint32_t>(offset), .text = std::move(text)});
}

std::size_t SourceFile::locate(const SyntaxNode& scalar, std::string_view part) const {
  const std::size_t with_indentation = (4 * scalar.text.size()) + 64;
  const std::size_t start = std::min<std::size_t>(scalar.offset, text_.size());
  const std::size_t found = std::string_view(text_).substr(start, with_indentation).find(part);
  return found == std::string_view::npos ? start : start + found;
}

void SourceFile::report(std::size_t offset, std::string message) {
  problems_.emplace(offset, std::move(message));
  if (++reports_ >= kMaxProblems) throw_error();
}

void SourceFile::abandon(std::size_t offset, std::string message) {
  problems_.emplace(offset, std::move(message));
  throw_error();
}

void SourceFile::throw_problems() const {
  if (!problems_.empty()) throw_error();
}

void SourceFile::throw_error() const {
  std::string lines;
  Json problems = Json::array();
  TextCursor cursor;
  for (const auto& [offset, message] : problems_) {
    cursor.advance(text_, offset);
    lines += fmt::format("{}:{}:{}: {}\n", path_, cursor.line, cursor.column, message);
    problems.push_back(
        {{"file", path_}, {"line", cursor.line}, {"column", cursor.column}, {"message", message}});
  }
  if (reports_ >= kMaxProblems) {
    lines += fmt::format("{}: stopped looking after {} problems\n", path_, kMaxProblems);
  }
  lines.pop_back();
  throw Error(ErrorKind::kInvalid, error_code_, lines, {{"problems", std::move(problems)}});
}

}  // namespace flow
