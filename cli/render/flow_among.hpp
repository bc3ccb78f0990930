#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace flow {

/// A row's flow, with its project where another row has a flow of that name from elsewhere.
template <typename Row>
std::string flow_among(const std::vector<Row>& rows, const Row& row) {
  const bool has_namesake = std::ranges::any_of(rows, [&](const Row& other) {
    return other.flow == row.flow && other.project != row.project;
  });
  std::string name = std::optional<std::string>(row.flow).value_or("");
  return has_namesake && !row.project.empty() ? name + " (" + row.project + ')' : name;
}

}  // namespace flow
