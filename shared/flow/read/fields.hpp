#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/flow/keys.hpp"
#include "shared/flow/read/draft.hpp"

namespace flow {

/// A value of a definition, or the lack of one, read as the type that its key calls for. Each
/// reader gives nothing for a value that is absent, and for a wrong one, which it reports.
class Field {
 public:
  /// `label` names it in messages.
  Field(FlowDraft& draft, const SyntaxNode* node, std::string_view label, ReferenceSite site = {})
      : draft_(&draft), node_(node), label_(label), site_(site) {}

  explicit operator bool() const { return node_ != nullptr; }
  /// Present, and neither empty nor null: a section whose lines are all commented out is not.
  [[nodiscard]] bool filled() const { return node_ != nullptr && !node_->is_null(); }
  [[nodiscard]] const SyntaxNode& node() const { return *node_; }
  [[nodiscard]] FlowDraft& draft() const { return *draft_; }

  /// A mapping's member.
  [[nodiscard]] Field operator[](std::string_view key) const;
  /// Another node, read in the same place of the flow.
  [[nodiscard]] Field with(const SyntaxNode& node, std::string_view label) const {
    return {*draft_, &node, label, site_};
  }
  [[nodiscard]] Field at_site(ReferenceSite site) const { return {*draft_, node_, label_, site}; }

  void report(std::string message) const;
  /// Reports "'label' must be `wanted`, not ...".
  void report_not(std::string_view wanted) const;

  /// Whether it is a mapping. The second form also reports each key that is not known.
  [[nodiscard]] bool mapping() const;
  [[nodiscard]] bool mapping(KeyList known, bool takes_needs = true) const;
  [[nodiscard]] std::vector<Field> list() const;
  /// A lone scalar counts as a list of one.
  [[nodiscard]] std::vector<Field> one_or_list() const;

  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::int64_t least) const;
  [[nodiscard]] std::optional<Duration> duration() const;
  /// The index of the word among the choices.
  [[nodiscard]] std::optional<std::size_t> choice(KeyList choices) const;

  /// Any scalar, as it was written.
  [[nodiscard]] std::optional<std::string> text() const;
  /// One short line without references.
  [[nodiscard]] std::optional<std::string> name() const;
  /// Text for a shell, where a reference would turn a value into code.
  [[nodiscard]] std::optional<std::string> shell_text() const;
  /// Text that may hold references. The draft notes each one, here and in the next.
  [[nodiscard]] std::optional<std::string> template_text() const;
  [[nodiscard]] Data template_data() const;

  /// Whether it is one reference and nothing else, which may stand for a value of any type.
  [[nodiscard]] bool is_whole_reference() const;

 private:
  void note_references(const SyntaxNode& node) const;

  FlowDraft* draft_;
  const SyntaxNode* node_;
  std::string_view label_;
  ReferenceSite site_;
};

// Sections that a flow and its steps share.

Variables read_variables(const Field& field);
std::vector<std::string> read_secrets(const Field& field);
RetrySettings read_retry(const Field& field);
std::optional<ExecutorKind> read_executor(const Field& field);
Resources read_resources(const Field& field);
/// An attempt's deadline. Read the flow's sandbox lifetime first.
std::optional<Duration> read_attempt_timeout(const Field& field);

// The larger parts of a flow.

std::optional<std::map<std::string, Input>> read_inputs(const Field& field);
/// A value for an input, in which a YAML scalar is read as the input's type. Reports a mismatch.
Data read_input_value(const Field& field, const Input& input, std::string_view subject);
std::vector<Step> read_steps(const Field& field, bool in_group = false);
/// `for_each` or `matrix`, and how they and `parallel` run their members. Read the action first.
void read_fan_out(const Field& field, Step& step, std::size_t index);
/// Read the flow's inputs first.
Data read_triggers(const Field& field);

}  // namespace flow
