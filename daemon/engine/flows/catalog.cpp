#include "daemon/engine/flows/catalog.hpp"

#include "daemon/store/flows.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"

namespace flow {

ParsedFile Catalog::parse(std::string_view text, const std::string& path) {
  const std::string key = digest(text) + path;
  if (const auto known = find(key)) {
    put(known->digest.bytes, *known);
    return *known;
  }
  ParsedFile file{path, load_flow(text, path)};
  file.digest = {digest(file.flow->canonical)};
  put(key, file);
  put(file.digest.bytes, file);
  return file;
}

FlowPtr Catalog::load(Database& db, VersionKey version) {
  const Blob digest = store::get_version(db, version).digest;
  if (const auto known = find(digest.bytes)) return known->flow;
  const ParsedFile file{"", load_stored_flow(store::definition_json(db, version)), digest};
  put(digest.bytes, file);
  return file.flow;
}

ParsedFile Catalog::amend(ParsedFile file, const Json& patch) {
  const std::string key = digest(file.digest.bytes + dump_json(patch));
  if (const auto known = find(key)) return {file.path, known->flow, known->digest, file.place};
  Json definition = Json::parse(file.flow->canonical);
  definition.merge_patch(patch);
  file.flow = load_stored_flow(dump_json(definition));
  file.digest = {digest(file.flow->canonical)};
  put(key, file);
  put(file.digest.bytes, file);
  return file;
}

std::shared_ptr<const ParsedFile> Catalog::find(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  return files_.find(key);
}

void Catalog::put(const std::string& key, const ParsedFile& file) {
  const std::size_t weight =
      sizeof(Flow) + 2 * file.flow->canonical.size() + file.flow->all_steps.size() * sizeof(Step);
  const std::scoped_lock lock(mutex_);
  files_.put(key, std::make_shared<const ParsedFile>(file), weight);
}

}  // namespace flow
