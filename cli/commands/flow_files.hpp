#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shared/flow/flow_file.hpp"
#include "shared/protocol/flows.hpp"

// How a command line names a flow's file. Paths are relative where they can be, so that problems
// are shown with a short one. Everything throws Error.
namespace flow {

/// The flow.yaml that the current folder is under.
std::optional<std::string> project_file_here();

/// FILE, FILE#NAME, or a NAME that the project's flow.yaml lists. No word means that file.
FlowAddress file_argument(const std::optional<std::string>& word);

std::vector<FlowAddress> file_arguments(const std::vector<std::string>& words);

/// What the caller has under a name: a flow that flow.yaml lists, or else the file NAME.yaml.
std::optional<FlowAddress> own_flow_named(const std::string& name);

/// The flow that the address names, or else all of the file's.
std::vector<FlowPtr> flows_at(const FlowAddress& address, const FlowFile& file);

/// `files` for the API. `name` chooses among the flows that the first one lists.
std::vector<SentFile> files_to_send(const std::vector<FlowFile>& files, const std::string& name);
/// The same for a file and its children's, which it reads and checks.
std::vector<SentFile> files_to_send(const FlowAddress& address);

}  // namespace flow
