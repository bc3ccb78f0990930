#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/flow/definition.hpp"

namespace flow {

/// Reads and checks YAML or commented JSON. `path` gives the default name and starts each problem.
/// Throws one Error (400, "invalid_definition") whose message has a `file:line:column: ...` line
/// for every problem, and whose details hold `problems: [{file, line, column, message}]`.
FlowPtr load_flow(std::string_view text, const std::string& path);

/// A canonical definition that was stored, perhaps by a release with fewer checks. Throws Error.
FlowPtr load_stored_flow(std::string_view definition_json);

struct FlowFile {
  std::string path;  ///< Absolute and normal.
  std::string text;  ///< In UTF-8, however the file was saved.
  FlowPtr flow;
};

/// Reads a flow's file, then each child file that it names at any depth, once each. Throws Error.
std::vector<FlowFile> load_flow_files(const std::string& path);

/// The FlowFile::path of the file that a `flow` step in the file `parent_path` names. It asks
/// nothing of the disk, so the daemon can work it out after the files are gone.
std::string child_file_path(const std::string& parent_path, const std::string& file);

/// JSON as people save it: with a BOM, CRLF, UTF-16, comments or trailing commas. Throws an Error
/// (400) that starts with `what:line:column`, also for a repeated key and for deep nesting.
Json parse_data(std::string_view text, const std::string& what);

}  // namespace flow
