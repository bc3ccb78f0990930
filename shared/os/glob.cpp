#include "shared/os/glob.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxGlobBytes = 1024;
constexpr std::size_t kMaxGlobChoices = 256;

/// The place after the character at `at`, or after the escape or the [set] that starts there.
std::size_t after_glob_token(std::string_view text, std::size_t at) {
  if (text[at] == '\\') {
    if (at + 1 == text.size()) throw invalid("ends in a backslash; folders are separated by /");
    return at + 2;
  }
  if (text[at] != '[') return at + 1;
  const bool negated = text.substr(at + 1).starts_with('!') || text.substr(at + 1).starts_with('^');
  const std::size_t close = text.find_first_of("]/", at + (negated ? 3 : 2));
  if (close == std::string_view::npos || text[close] == '/') {
    throw invalid("has a [ that is never closed; write \\[ for the character itself");
  }
  return close + 1;
}

/// The places of the first brace, of its commas and of its end. Empty where there is no brace.
std::vector<std::size_t> first_brace_marks(std::string_view text) {
  std::vector<std::size_t> marks;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); at = after_glob_token(text, at)) {
    if (text[at] == '{' && ++depth == 1) marks.push_back(at);
    if ((text[at] == ',' || text[at] == '}') && depth == 1) marks.push_back(at);
    if (text[at] != '}' || depth == 0) continue;
    if (--depth == 0) return marks;
  }
  if (depth > 0) throw invalid("has a { that is never closed; write \\{ for the character itself");
  return marks;
}

void expand_braces(const std::string& text, std::vector<std::string>& choices) {
  const std::vector<std::size_t> marks = first_brace_marks(text);
  if (marks.empty()) choices.push_back(text);
  if (choices.size() > kMaxGlobChoices) {
    throw invalid(fmt::format("stands for more than {} patterns; use *", kMaxGlobChoices));
  }
  for (std::size_t i = 1; i < marks.size(); ++i) {
    const std::string choice = text.substr(marks[i - 1] + 1, marks[i] - marks[i - 1] - 1);
    expand_braces(text.substr(0, marks.front()) + choice + text.substr(marks.back() + 1), choices);
  }
}

Glob::Part read_glob_part(std::string_view text) {
  using Kind = Glob::Part::Kind;
  if (text == "**") return {Kind::kAnyFolders, "*"};
  std::string name;
  bool wild = false;
  for (std::size_t at = 0, next = 0; at < text.size(); at = next) {
    next = after_glob_token(text, at);
    if (text.substr(at).starts_with("**")) {
      throw invalid("has ** inside a name; it stands for folders, as in src/**/*.c");
    }
    wild = wild || std::string_view("*?[").contains(text[at]);
    name += text[next - 1];
  }
  return wild ? Glob::Part{Kind::kPattern, std::string(text)} : Glob::Part{Kind::kName, name};
}

std::vector<Glob::Part> read_glob_path(std::string_view text) {
  if (text.empty()) throw invalid("is empty; name a file, a folder or a pattern");
  std::vector<Glob::Part> parts;
  if (text.starts_with('/')) parts.push_back({.text = "/"});
  while (!text.empty()) {
    const std::string_view part = take_until(text, '/');
    if (!part.empty() && part != ".") parts.push_back(read_glob_part(part));
  }
  // A folder stands for all that is in it, so a last ** says no more than a last *.
  if (parts.empty()) parts.push_back(read_glob_part("*"));
  if (parts.back().kind == Glob::Part::Kind::kAnyFolders) parts.back() = read_glob_part("*");
  return parts;
}

}  // namespace

Glob::Glob(std::string_view text) : written(text), excludes(text.starts_with('!')) {
  if (text.size() > kMaxGlobBytes || text.contains('\0')) {
    throw invalid(fmt::format("a glob has at most {} bytes, and no NUL", kMaxGlobBytes));
  }
  try {
    std::vector<std::string> choices;
    expand_braces(written.substr(excludes ? 1 : 0), choices);
    for (const std::string& choice : choices) paths.push_back(read_glob_path(choice));
  } catch (const Error& error) {
    throw invalid(fmt::format("the glob '{}' {}", text, error.what()));
  }
}

}  // namespace flow
