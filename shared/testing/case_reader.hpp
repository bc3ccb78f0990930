#pragma once

#include <optional>

#include "shared/flow/read/fields.hpp"
#include "shared/testing/test_file.hpp"

namespace flow {

/// Reads the parts of one case that name steps, and reports what is wrong with them.
class CaseReader {
 public:
  CaseReader(const TestedFlows& flows, TestCase& test) : flows_(flows), test_(test) {}

  // In this order.
  void read_real(const Field& field);
  void read_mocks(const Field& field);
  void read_expectations(const Field& field);

 private:
  [[nodiscard]] std::optional<NamedStep> step_named(const Field& name) const;
  [[nodiscard]] Mock read_mock(const Field& field, const std::string& path, const Step& step) const;
  void read_directive(const Field& field, const Step& step, Mock& mock) const;
  void read_step_lists(const Field& field);
  void read_attempts(const Field& field);
  void read_gifts(const Field& field, std::string_view what);
  /// Reports a step that is part of a child flow which is mocked whole.
  void require_unmocked_parent(const Field& name) const;

  const TestedFlows& flows_;
  TestCase& test_;
};

/// Calls `visit(name, value)` for each member of a mapping.
void for_each_field(const Field& field, const auto& visit) {
  if (!field.mapping()) return;
  field.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
    visit(field.with(key, "a name"), field.with(value, key.text));
  });
}

/// Field::mapping, without the hints that suit only a flow's keys.
bool has_only_keys(const Field& field, KeyList known);

/// Any value, in which ${{ }} is only text.
Data plain_data(const Field& field);

}  // namespace flow
