#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/flow/flow_file.hpp"

namespace flow {

/// Reads and checks YAML or commented JSON. `path` gives the default name and starts each problem.
/// Throws one Error (400, "invalid_definition") whose message has a `file:line:column: ...` line
/// for every problem, and whose details hold `problems: [{file, line, column, message}]`.
FlowFile load_flow_file(std::string_view text, const std::string& path);

/// A canonical definition that was stored, perhaps by a release with fewer checks. Throws Error.
FlowPtr load_stored_flow(std::string_view definition_json);

/// Reads a flow's file, then each child file that it names at any depth, once each. Throws Error.
std::vector<FlowFile> load_flow_files(const std::string& path);

/// JSON as people save it: with a BOM, CRLF, UTF-16, comments or trailing commas. Throws an Error
/// (400) that starts with `what:line:column`, also for a repeated key and for deep nesting.
Json parse_data(std::string_view text, const std::string& what);

}  // namespace flow
