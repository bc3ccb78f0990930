#include "shared/flow/reference.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/suggest.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/syntax/data.hpp"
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
      if (path.size() != 2 || (path[1] != "id" && path[1] != "scheduled_at")) {
        fail("refers to nothing; did you mean run.id, or run.scheduled_at?");
      }
      reference.root = path[1] == "id" ? Reference::Root::kRunId : Reference::Root::kScheduledAt;
      root_length = 2;
    } else if (path[0] == "step") {
      if (path.size() != 2 || path[1] != "visit")
        fail("refers to nothing; did you mean step.visit, or 'steps' for 'step'?");
      reference.root = Reference::Root::kVisit;
      root_length = 2;
    } else if (path[0] == "env") {
      if (path.size() != 2) fail("refers to nothing; a variable is read as env.NAME");
      reference.root = Reference::Root::kVariable;
      reference.name = path[1];
      root_length = 2;
    } else if (path[0] == "steps") {
      const bool is_status = path.size() == 3 && path[2] == "status";
      if (!is_status && (path.size() < 3 || path[2] != "output")) {
        fail(fmt::format("refers to nothing; did you mean steps.{0}.output, or steps.{0}.status?",
                         path.size() > 1 ? excerpt(path[1]) : "NAME"));
      }
      reference.root = is_status ? Reference::Root::kStepStatus : Reference::Root::kStepOutput;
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
    fail("refers to nothing; a reference starts with input, steps, step, item, run or env");
  }

  std::string_view text_;
  std::string_view rest_;
};

std::optional<JsonText> member_or_element(const JsonText& value, const std::string& key) {
  if (value.is_object()) return value.member(key);
  const Json index = parse_number(key);
  return index.is_number_integer() ? value.element(index.get<std::size_t>()) : std::nullopt;
}

/// What is there instead. It names keys and never values, which may hold secrets.
std::string describe_contents(const JsonText& value) {
  constexpr std::size_t kLongestKeyList = 200;
  if (value.is_array()) return fmt::format("a list of {} item(s)", value.size());
  if (value.is_null()) return "null";
  if (!value.is_object()) return fmt::format("a {}", value.type_name());
  std::string keys;
  value.each([&](const JsonText& key, const JsonText& /*value*/) {
    keys.append(keys.empty() ? "" : ", ").append(key.as_text());
    return keys.size() <= kLongestKeyList;
  });
  return value.text() == "{}" ? "an empty object"
                              : "an object with the keys " + excerpt(keys, kLongestKeyList);
}

Error missing_reference(const Reference& reference, std::string_view reason) {
  return {ErrorKind::kInvalid, "missing_reference",
          fmt::format("{} refers to nothing: {}", excerpt(reference.written), reason)};
}

class ReferenceRenderer {
 public:
  explicit ReferenceRenderer(Scope& scope) : scope_(scope) {}

  std::string text(std::string_view rest) {
    std::string rendered;
    while (const auto reference = find_reference(rest)) {
      rendered += rest.substr(0, static_cast<std::size_t>(reference->written.data() - rest.data()));
      rendered += text_of(*reference);
      rest = text_after(*reference, rest);
    }
    return rendered.append(rest);
  }

  JsonText data(const Json& value) {
    if (value.is_string()) {
      const auto& written = value.get_ref<const std::string&>();
      const auto reference = find_reference(written);
      const bool whole = reference && reference->written.size() == written.size();
      return whole && reads_data(*reference) ? data_of(*reference) : JsonText(Json(text(written)));
    }
    if (value.is_array()) {
      std::vector<JsonText> elements;
      for (const Json& element : value) elements.push_back(data(element));
      return JsonText::list(elements);
    }
    if (!value.is_object()) return value;
    JsonText::Members members;
    for (const auto& [key, member] : value.items()) members[key] = data(member);
    return JsonText::object(members);
  }

 private:
  static bool reads_data(const Reference& reference) {
    using enum Reference::Root;
    return reference.root != kRunId && reference.root != kVariable && reference.root != kQuoted;
  }

  std::string text_of(const Reference& reference) {
    if (reads_data(reference)) return data_of(reference).as_text();
    if (reference.root == Reference::Root::kRunId) return scope_.run_id();
    if (reference.root == Reference::Root::kQuoted) return reference.name;
    std::string value = variable(reference);
    spend(value.size(), reference);
    return value;
  }

  JsonText data_of(const Reference& reference) {
    JsonText value = scope_.data(reference);
    spend(value.text().size(), reference);
    return value;
  }

  std::string variable(const Reference& reference) {
    if (auto value = scope_.variable(reference.name)) return std::move(*value);
    throw missing_reference(
        reference, fmt::format("the variable {} is not set. Set it where the run is started, or "
                               "in `env` or `secrets`",
                               excerpt(reference.name)));
  }

  /// Many references to one large value would otherwise take all of the daemon's memory.
  void spend(std::size_t bytes, const Reference& reference) {
    spent_ += bytes;
    if (spent_ > kMaxRenderedBytes) {
      throw too_large(
          fmt::format("With {}, references add up to more than {} MiB: pass the data "
                      "in a file under $FLOW_SANDBOX_DIR",
                      excerpt(reference.written), kMaxRenderedBytes >> 20));
    }
  }

  Scope& scope_;

  std::size_t spent_ = 0;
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

JsonText follow_path(JsonText root, const Reference& reference) {
  if (reference.root == Reference::Root::kStepOutput && root.is_null()) return root;
  for (const std::string& key : reference.path) {
    auto below = member_or_element(root, key);
    if (!below) {
      throw missing_reference(
          reference, fmt::format("there is no '{}' in {}", excerpt(key), describe_contents(root)));
    }
    root = std::move(*below);
  }
  return root;
}

std::string render_text(std::string_view text, Scope& scope) {
  return ReferenceRenderer(scope).text(text);
}

std::vector<std::string> render_texts(const std::vector<std::string>& texts, Scope& scope) {
  ReferenceRenderer renderer(scope);
  std::vector<std::string> rendered;
  rendered.reserve(texts.size());
  for (const std::string& text : texts) rendered.push_back(renderer.text(text));
  return rendered;
}

JsonText render_data(const Json& data, Scope& scope) { return ReferenceRenderer(scope).data(data); }

}  // namespace flow
