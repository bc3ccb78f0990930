#include "daemon/api/flow_body.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "daemon/api/caller.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/store/readers.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/dotenv.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/limits.hpp"

namespace flow {
namespace {

/// Moves `at` from a string's opening quote to its closing one, and gives the string's size with an
/// escape as one byte.
std::size_t pass_json_string(std::string_view text, std::size_t& at) {
  std::size_t bytes = 2;
  for (++at; at < text.size() && text[at] != '"'; ++at, ++bytes) {
    if (text[at] == '\\') at += text.substr(at).starts_with("\\u") ? 5 : 1;
  }
  return bytes;
}

/// The size of the body's `input` and `input_text` without white space, counted no further than
/// the limit. Parsed, they could take thirty times as much memory.
std::size_t measure_input(std::string_view body) {
  std::size_t bytes = 0;
  int depth = 0;
  bool in_input = false;
  for (std::size_t at = 0; at < body.size() && bytes <= kMaxInputBytes; ++at) {
    const char byte = body[at];
    if (byte == '{' || byte == '[') ++depth;
    if (byte == '"' && depth == 1) {
      const std::string_view key = body.substr(at + 1);
      in_input = key.starts_with("input\"") || key.starts_with("input_text\"");
    }
    const std::size_t size = byte == '"' ? pass_json_string(body, at) : 1;
    if (in_input && depth > 1 && static_cast<unsigned char>(byte) > ' ') bytes += size;
    if (byte == '}' || byte == ']') --depth;
  }
  return bytes;
}

/// A `flow` step must not run another project's flow where a file of that name lies beside it.
void require_clear_child_names(Services& services, const std::string& org, const ParsedFile& file) {
  std::set<std::string> seen{file.flow->name};
  for (const Step* step : file.flow->all_steps) {
    const auto* child = std::get_if<ChildAction>(&step->action);
    if (child == nullptr || !child->file.empty() || !seen.insert(child->name).second) continue;
    const FlowName name{org, child->name, std::nullopt, file.place,
                        own_flow_file(Source{file.path}.directory(), child->name)};
    if (!name.own_file) continue;
    try {
      services.readers.read([&](Database& db) { return find_flow_or_deleted(db, name); });
    } catch (const Error& error) {
      const Json& paths = member(error.details(), "paths");
      if (paths.empty()) throw;
      throw Error(
          ErrorKind::kConflict, error.code(),
          fmt::format("In step '{}', '{}' could mean the flow from {}, or the file {}: write the "
                      "path of the one that you mean",
                      step->name, child->name, json_as_text(paths[0]), json_as_text(paths[1])));
    }
  }
}

}  // namespace

Json read_flow_body(const Request& request) {
  constexpr std::size_t kValuesBesideInput = 100'000;
  const std::size_t input_bytes = measure_input(request.body);
  check_input_size(input_bytes);
  Json body = request.json(input_bytes / 2 + kValuesBesideInput);
  // What the escapes stand for may take it past the limit after all.
  if (request.body.size() > kMaxInputBytes) {
    check_input_size(dump_json(member(body, "input")).size());
  }
  return body;
}

std::vector<ParsedFile> read_files(Services& services, const Request& request, const Json& body,
                                   const std::string& usual_flow) {
  const auto files = body.find("files");
  if (files == body.end() || files->is_null()) return {};
  if (!request.admin) {
    throw forbidden("Storing a flow needs the scope `admin`: apply it there, and run it by name");
  }
  if (!files->is_array() || files->empty() || files->size() > kMaxFlowFiles) {
    throw invalid(fmt::format("'files' must be a list of 1 to {} {{path, text}}", kMaxFlowFiles));
  }
  Catalog& catalog = services.engine.catalog();
  std::map<const FlowFile*, std::shared_ptr<const FlowFile>> owners;
  std::vector<const FlowFile*> given;
  for (const Json& file : *files) {
    require_known_keys(file, {"path", "text", "flow"});
    const std::string path = required_string(file, "path");
    if (!path.starts_with('/') || path.contains('\0')) {
      throw invalid(fmt::format("The path '{}' must be absolute: steps run in its folder", path));
    }
    const auto loaded = catalog.parse_file(required_string(file, "text"), path);
    given.push_back(loaded.get());
    owners.emplace(loaded.get(), loaded);
  }
  std::vector<ParsedFile> parsed;
  const std::string name = optional_string(files->front(), "flow").value_or(usual_flow);
  for (const auto& [file, flow, address] : reach_flows(given, name)) {
    const bool same_file = !parsed.empty() && parsed.back().path == file->path;
    Place place = same_file ? parsed.back().place : Place::of(Source{file->path}.directory());
    parsed.push_back(catalog.adopt(owners.at(file), flow, address.text()));
    parsed.back().place = std::move(place);
  }
  if (request.on_socket) {
    for (const ParsedFile& file : parsed) require_clear_child_names(services, request.org, file);
  }
  return parsed;
}

void read_dotenv_files(const DotenvUnread& unread, Caller& caller) {
  for (const auto& [key, paths] : unread.paths) {
    Variables& variables = caller.dotenv[key];
    for (const std::string& path : paths) {
      std::error_code unreadable;
      const auto status = std::filesystem::status(path, unreadable);
      if (status.type() == std::filesystem::file_type::not_found) continue;
      // A pipe could keep this thread for ever, and Python's environments are folders of this name.
      if (!unreadable && !is_regular_file(status)) {
        throw invalid(
            fmt::format("{} in `dotenv` is not a regular file: name another, or give a "
                        "pipe with --env-file",
                        path));
      }
      read_dotenv_file(path, std::bind_front(&Caller::variable, &caller), variables);
    }
  }
}

}  // namespace flow
