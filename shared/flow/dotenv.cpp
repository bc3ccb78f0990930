#include "shared/flow/dotenv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

class DotenvParser {
 public:
  DotenvParser(std::string_view bytes, const std::string& path, const VariableLookup& callers,
               Variables& variables)
      : text_(decode_text(bytes)), path_(path), callers_(callers), variables_(variables) {
    for (const auto& [name, value] : variables) spent_ += name.size() + value.size();
  }

  void parse() {
    if (const std::size_t nul = text_.find('\0'); nul != std::string::npos) {
      entry_ = nul;
      fail("this is not text in UTF-8 or UTF-16; save the file as UTF-8");
    }
    for (skip(" \t\n"); !rest_.empty(); skip(" \t\n")) {
      entry_ = text_.size() - rest_.size();
      if (!rest_.starts_with('#')) read_entry();
      take_until(rest_, '\n');
    }
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    const auto line = std::ranges::count(std::string_view(text_).substr(0, entry_), '\n') + 1;
    throw Error(ErrorKind::kInvalid, "invalid_dotenv",
                fmt::format("{}:{}: {}", path_, line, problem));
  }

  void skip(std::string_view blanks) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
  }

  bool take(std::string_view token) {
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  [[nodiscard]] bool at_line_end() const { return rest_.empty() || rest_.starts_with('\n'); }

  /// Leaves the end of its last line, with any comment, unread.
  void read_entry() {
    if (take("export ") || take("export\t")) skip(" \t");
    const auto in_name = [](char byte) {
      return is_variable_letter(byte) || byte == '.' || byte == '-';
    };
    const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, in_name));
    rest_.remove_prefix(name.size());
    skip(" \t");
    if (name.empty() || !take("=")) {
      fail(rest_.starts_with(kNoBreakSpace)
               ? "replace the no-break space (U+00A0) with a plain space"
               : "this is not NAME=value; start a comment with #, and put a value of several "
                 "lines in quotes");
    }
    value_.clear();
    spend(name.size());
    read_value();
    variables_[name] = value_;
  }

  void read_value() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    skip(" \t");
    if (!rest_.starts_with('"') && !rest_.starts_with('\'')) {
      return append_expanded(trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
    }
    // As in a shell, quoted parts may follow each other: 'it'\''s'.
    while (rest_.starts_with('"') || rest_.starts_with('\'')) {
      read_quoted();
      if (take("\\'")) append("'");
    }
    skip(" \t");
    if (!at_line_end() && !rest_.starts_with('#')) {
      fail("text follows the closing quote; put the whole value in one pair of quotes");
    }
  }

  void read_quoted() {
    const bool plain = rest_.starts_with('\'');
    rest_.remove_prefix(1);
    while (true) {
      const std::size_t stop = plain ? rest_.find('\'') : rest_.find_first_of("\"\\");
      if (stop == std::string_view::npos) fail("this quote is never closed; end it with another");
      plain ? append(rest_.substr(0, stop)) : append_expanded(rest_.substr(0, stop));
      rest_.remove_prefix(stop);
      if (!take("\\")) return rest_.remove_prefix(1);
      read_escape();
    }
  }

  /// Any other backslash stays, as in a regular expression.
  void read_escape() {
    constexpr std::string_view kWritten = "nrt\"\\$";
    constexpr std::string_view kMeant = "\n\r\t\"\\$";
    const std::size_t which = rest_.empty() ? std::string_view::npos : kWritten.find(rest_.front());
    if (which == std::string_view::npos) return append("\\");
    append(kMeant.substr(which, 1));
    rest_.remove_prefix(1);
  }

  /// Only ${NAME} and ${NAME:-default}: a bare $ is common in passwords.
  void append_expanded(std::string_view text) {
    for (std::size_t open = 0; (open = text.find("${")) != std::string_view::npos;) {
      append(text.substr(0, open));
      text.remove_prefix(open + 2);
      const std::string name(text.begin(), std::ranges::find_if_not(text, is_variable_letter));
      text.remove_prefix(name.size());
      const std::string_view tail = text.substr(0, text.find('}'));
      const bool has_default = tail.starts_with(":-") && !tail.contains("${");
      if (name.empty() || tail.size() == text.size() || (!tail.empty() && !has_default)) {
        fail("only ${NAME} and ${NAME:-default} are expanded; put other text in single quotes");
      }
      const std::string_view value = value_of(name);
      append(value.empty() && has_default ? tail.substr(2) : value);
      text.remove_prefix(tail.size() + 1);
    }
    append(text);
  }

  [[nodiscard]] std::string_view value_of(const std::string& name) const {
    if (const auto own = callers_(name)) return *own;
    const auto earlier = variables_.find(name);
    return earlier != variables_.end() ? earlier->second : std::string_view();
  }

  void append(std::string_view text) {
    spend(text.size());
    value_ += text;
  }

  void spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ <= kMaxDotenvBytes) return;
    fail(fmt::format("the variables pass the limit of {} KiB; keep large values in files",
                     kMaxDotenvBytes >> 10));
  }

  const std::string text_;
  std::string_view rest_ = text_;
  const std::string& path_;
  const VariableLookup& callers_;
  Variables& variables_;
  std::size_t entry_ = 0;  ///< Where the one that is being read starts.
  std::string value_;
  std::size_t spent_ = 0;
};

}  // namespace

void read_dotenv(std::string_view bytes, const std::string& path, const VariableLookup& callers,
                 Variables& variables) {
  if (bytes.size() > kMaxDotenvBytes) {
    throw too_large(fmt::format("{} is larger than the limit of {} KiB: keep large values in files",
                                path, kMaxDotenvBytes >> 10));
  }
  DotenvParser(bytes, path, callers, variables).parse();
}

void read_dotenv_file(const std::string& path, const VariableLookup& callers,
                      Variables& variables) {
  try {
    read_dotenv(read_file(path, kMaxDotenvBytes), path, callers, variables);
  } catch (const std::system_error& error) {
    throw invalid(fmt::format("Cannot read {}: {}. Check the path", path, error.code().message()));
  }
}

}  // namespace flow
