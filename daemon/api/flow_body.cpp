#include "daemon/api/flow_body.hpp"

#include <fmt/format.h>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/limits.hpp"

namespace flow {

std::vector<ParsedFile> read_files(Catalog& catalog, const Request& request, const Json& body) {
  const auto files = body.find("files");
  if (files == body.end() || files->is_null()) return {};
  if (!request.admin) {
    throw forbidden("Storing a flow needs the scope `admin`: apply it there, and run it by name");
  }
  if (!files->is_array() || files->empty() || files->size() > kMaxFlowFiles) {
    throw invalid(fmt::format("'files' must be a list of 1 to {} {{path, text}}", kMaxFlowFiles));
  }
  std::vector<ParsedFile> parsed;
  for (const Json& file : *files) {
    require_known_keys(file, {"path", "text"});
    const std::string path = required_string(file, "path");
    if (!path.starts_with('/') || path.find('\0') != std::string::npos) {
      throw invalid(fmt::format("The path '{}' must be absolute: steps run in its folder", path));
    }
    parsed.push_back(catalog.parse(required_string(file, "text"), path));
  }
  return parsed;
}

std::optional<Caller> read_caller(const Request& request, const Json& body) {
  const auto encoded = optional_string(body, "caller");
  if (!encoded) return std::nullopt;
  if (!request.on_socket) throw forbidden("'caller' is taken only on the daemon's own socket");
  return Caller::decode(from_base64(*encoded).value_or(""));
}

}  // namespace flow
