#include "shared/flow/read/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/hints.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

std::string describe_node(const SyntaxNode& node) {
  if (node.is_list()) return node.children.empty() ? "an empty list" : "a list";
  if (node.is_map()) return "a mapping";
  if (node.is_null()) return "empty";
  return node.is_unquoted() ? excerpt(node.text)
                            : fmt::format("the text \"{}\"", excerpt(node.text));
}

/// A name for the variable that could carry the reference's value: its last word.
std::string variable_for_reference(std::string_view written) {
  const auto last = std::find_if(written.rbegin(), written.rend(), is_variable_letter);
  std::string name(std::find_if_not(last, written.rend(), is_variable_letter).base(), last.base());
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  const bool usable =
      !name.empty() && std::isalpha(name[0]) != 0 && name != "PATH" && name != "HOME";
  return usable ? name : "VALUE";
}

std::string shell_text_remedy(std::string_view written) {
  try {
    const auto reference = find_reference(written);
    if (reference && reference->root == Reference::Root::kVariable) {
      return fmt::format("write \"${}\" here", excerpt(reference->name));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is reported once it has been moved.
  }
  return fmt::format("add env: {{{1}: \"{0}\"}} to the step, and write \"${1}\" here",
                     excerpt(written), variable_for_reference(excerpt(written)));
}

}  // namespace

Field Field::operator[](std::string_view key) const {
  return {*draft_, node_ != nullptr ? node_->find(key) : nullptr, key, site_};
}

void Field::report(std::string message) const { draft_->source.report(*node_, std::move(message)); }

void Field::report_not(std::string_view wanted) const {
  report(fmt::format("'{}' must be {}, not {}", excerpt(label_), wanted, describe_node(*node_)));
}

bool Field::mapping() const {
  if (filled() && !node_->is_map()) report_not("a mapping of keys to values");
  return filled() && node_->is_map();
}

bool Field::mapping(KeyList known, bool takes_needs) const {
  if (!filled()) return false;
  if (!node_->is_map()) report_not(fmt::format("a mapping, as in {{{}: ...}}", known.front()));
  node_->for_each_member([&](const SyntaxNode& key, const SyntaxNode& /*value*/) {
    if (std::ranges::contains(known, key.text)) return;
    if (is_ignored_key(key.text) && known.data() == kFlowKeys.data()) return;
    draft_->source.report(key, fmt::format("unknown key '{}'; {}", excerpt(key.text),
                                           suggest_key(key.text, {*node_, known, takes_needs})));
  });
  return node_->is_map();
}

std::vector<Field> Field::list() const {
  std::vector<Field> items;
  if (!filled()) return items;
  if (!node_->is_list()) {
    report_not("a list (each item on a line that starts with '- ')");
    return items;
  }
  for (const SyntaxNode* item : node_->children) items.push_back(with(*item, label_));
  return items;
}

std::vector<Field> Field::one_or_list() const {
  return filled() && node_->is_scalar() ? std::vector{*this} : list();
}

std::optional<bool> Field::boolean() const {
  if (node_ == nullptr) return std::nullopt;
  const auto flag = node_->is_unquoted() ? parse_boolean(node_->text) : std::nullopt;
  if (!flag) report_not("true or false");
  return flag;
}

std::optional<std::int64_t> Field::integer(std::int64_t least) const {
  if (node_ == nullptr) return std::nullopt;
  Json number = node_->is_unquoted() ? parse_number(node_->text) : Json();
  narrow_whole_number(number);
  // A number too large for the signed type wraps to a negative one.
  if (number.is_number_integer() && number.get<std::int64_t>() >= least) {
    return number.get<std::int64_t>();
  }
  report_not(fmt::format("a whole number, {} or more", least));
  return std::nullopt;
}

std::optional<Duration> Field::duration() const {
  if (node_ == nullptr) return std::nullopt;
  if (!node_->is_scalar() || node_->is_null()) {
    report_not("seconds, or a duration such as 500ms, 30s or 1h30m");
    return std::nullopt;
  }
  try {
    return parse_duration(excerpt(node_->text));
  } catch (const Error& error) {
    report(fmt::format("in '{}', {}", label_, error.what()));
    return std::nullopt;
  }
}

std::optional<std::size_t> Field::choice(KeyList choices) const {
  const auto word = text();
  if (!word) return std::nullopt;
  const auto chosen = std::ranges::find(choices, *word);
  if (chosen != choices.end()) return chosen - choices.begin();
  report(fmt::format("unknown {} '{}'; {}", label_, excerpt(*word),
                     suggest_among(*word, choices, std::string(label_) + "s")));
  return std::nullopt;
}

std::optional<std::string> Field::text() const {
  if (node_ == nullptr) return std::nullopt;
  if (!node_->is_scalar()) {
    report_not("text (put quotes around text that starts with [ or {)");
  } else if (node_->is_null() && node_->text.empty()) {
    report(fmt::format("'{}' has no value; give it one, or remove it", excerpt(label_)));
  } else if (node_->text.contains('\0')) {
    report(
        fmt::format("'{}' holds a NUL, which no command can receive; remove it", excerpt(label_)));
  } else {
    return node_->text;
  }
  return std::nullopt;
}

std::optional<std::string> Field::name() const {
  auto word = text();
  if (!word) return word;
  if (holds_reference(*word)) {
    report(fmt::format("${{{{ }}}} does not work in '{}'; write the value itself", label_));
  } else if (word->empty() || word->size() > kMaxNameBytes ||
             std::ranges::any_of(*word, is_control)) {
    report_not(fmt::format("one line of 1 to {} bytes", kMaxNameBytes));
  } else {
    return word;
  }
  return std::nullopt;
}

std::optional<std::string> Field::shell_text() const {
  auto script = text();
  if (!script) return script;
  if (script->find_first_not_of(" \t\n") == std::string::npos) report_not("a shell command");
  std::string_view rest = *script;
  while (holds_reference(rest)) {
    rest.remove_prefix(rest.find(kReferenceOpen));
    const std::string_view written = rest.substr(0, std::min(rest.find("}}"), rest.size()) + 2);
    draft_->source.report(
        draft_->source.locate(*node_, written),
        fmt::format("{} cannot be used in shell text, where its value would run as code; {}",
                    excerpt(written), shell_text_remedy(written)));
    rest.remove_prefix(written.size());
  }
  return script;
}

std::optional<std::string> Field::template_text() const {
  auto written = text();
  if (written) note_references(*node_);
  return written;
}

Data Field::template_data() const {
  if (!filled()) return nullptr;
  note_references(*node_);
  return std::make_shared<const Json>(to_data(*node_));
}

bool Field::is_whole_reference() const {
  if (node_ == nullptr) return false;
  try {
    const auto reference = find_reference(node_->text);
    return reference && reference->written.size() == node_->text.size();
  } catch (const Error&) {
    return true;  // Noting it reports what is wrong, and once is enough.
  }
}

void Field::note_references(const SyntaxNode& node) const {
  SourceFile& source = draft_->source;
  for (std::size_t index = 0; index < node.children.size(); ++index) {
    const SyntaxNode& child = *node.children[index];
    if (node.is_list() || index % 2 == 1) {
      note_references(child);
    } else if (holds_reference(child.text)) {
      source.report(child, "${{ }} does not work in a key; use it in the value");
    }
  }
  std::string_view rest = node.text;
  try {
    while (auto reference = find_reference(rest)) {
      rest = text_after(*reference, rest);
      draft_->references.push_back(
          {.reference = std::move(*reference), .node = &node, .site = site_});
    }
  } catch (const Error& error) {
    rest.remove_prefix(rest.find(kReferenceOpen));
    source.report(source.locate(node, rest.substr(0, rest.find_first_of("}\n\"'"))), error.what());
  }
}

}  // namespace flow
