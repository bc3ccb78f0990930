#include "shared/flow/template.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/base/suggest.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

class ReferenceParser {
 public:
  /// `text` starts with the opening braces.
  explicit ReferenceParser(std::string_view text)
      : text_(text), rest_(text.substr(kReferenceOpen.size())) {}

  Reference parse() {
    Reference reference;
    skip_space();
    if (take("'")) {
      reference.root = Reference::Root::kQuoted;
      reference.name = take_until(rest_.find('\''));
      take("'");
    } else {
      reference.path = take_path();
    }
    skip_space();
    if (!take("}}")) fail_as_expression();
    if (reference.root != Reference::Root::kQuoted) split_root(reference);
    reference.written = text_.substr(0, text_.size() - rest_.size());
    return reference;
  }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    const std::size_t close = text_.find("}}");
    if (close == std::string_view::npos) {
      throw invalid(fmt::format("'{}' is never closed; end it with }}}}", excerpt(text_)));
    }
    throw invalid(fmt::format("{} {}", excerpt(text_.substr(0, close + 2)), reason));
  }

  [[noreturn]] void fail_as_expression() const {
    fail(
        "is not a path such as input.NAME or steps.NAME.output.KEY; there are no expressions, so "
        "compute the value in a step");
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string take_until(std::size_t end) {
    if (end == 0 || end == std::string_view::npos) fail_as_expression();
    std::string taken(rest_.substr(0, end));
    rest_.remove_prefix(end);
    return taken;
  }

  std::string take_word() { return take_until(rest_.find_first_of(" \t\n.[]{}()'\"|&=!<>,+*?")); }

  /// An index or a quoted key, and the closing bracket.
  std::string take_bracketed() {
    const std::string_view quote = rest_.substr(0, 1);
    const bool quoted = take("'") || take("\"");
    std::string key =
        take_until(quoted ? rest_.find(quote) : rest_.find_first_not_of("0123456789"));
    if (quoted) take(quote);
    if (!take("]")) fail_as_expression();
    return key;
  }

  std::vector<std::string> take_path() {
    std::vector<std::string> path{take_word()};
    while (true) {
      if (take(".")) {
        path.push_back(take_word());
      } else if (take("[")) {
        path.push_back(take_bracketed());
      } else {
        return path;
      }
    }
  }

  void split_root(Reference& reference) const {
    std::vector<std::string>& path = reference.path;
    std::ptrdiff_t root_length = 1;
    if (path[0] == "input") {
      reference.root = Reference::Root::kInput;
    } else if (path[0] == "item") {
      reference.root = Reference::Root::kItem;
    } else if (path[0] == "run") {
      if (path.size() != 2 || path[1] != "id") fail("refers to nothing; did you mean run.id?");
      reference.root = Reference::Root::kRunId;
      root_length = 2;
    } else if (path[0] == "env") {
      if (path.size() != 2) fail("refers to nothing; a variable is read as env.NAME");
      reference.root = Reference::Root::kVariable;
      reference.name = path[1];
      root_length = 2;
    } else if (path[0] == "steps") {
      if (path.size() < 3 || path[2] != "output") {
        fail(fmt::format("refers to nothing; did you mean steps.{}.output?",
                         path.size() > 1 ? excerpt(path[1]) : "NAME"));
      }
      reference.root = Reference::Root::kStepOutput;
      reference.name = path[1];
      root_length = 3;
    } else {
      fail_on_root(path[0]);
    }
    path.erase(path.begin(), path.begin() + root_length);
  }

  [[noreturn]] void fail_on_root(const std::string& root) const {
    if (root == "secrets") {
      fail(
          "refers to nothing; list the name in 'secrets', and read it as env.NAME, or as $NAME "
          "in shell text");
    }
    if (const auto meant = closest_match(root, {"input", "steps", "item", "run", "env"})) {
      fail(fmt::format("refers to nothing; did you mean '{}' for '{}'?", *meant, root));
    }
    fail("refers to nothing; a reference starts with input, steps, item, run or env");
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

std::optional<Reference> find_reference(std::string_view text) {
  const std::size_t open = text.find(kReferenceOpen);
  if (open == std::string_view::npos) return std::nullopt;
  return ReferenceParser(text.substr(open)).parse();
}

std::string_view text_after(const Reference& reference, std::string_view text) {
  const auto start = static_cast<std::size_t>(reference.written.data() - text.data());
  return text.substr(start + reference.written.size());
}

}  // namespace flow
