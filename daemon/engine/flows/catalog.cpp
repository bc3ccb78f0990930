#include "daemon/engine/flows/catalog.hpp"

#include "daemon/store/flows.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"

namespace flow {

namespace {

std::size_t weight_of(const Flow& flow) {
  return sizeof(Flow) + 2 * flow.canonical.size() + flow.all_steps.size() * sizeof(Step);
}

}  // namespace

std::shared_ptr<const FlowFile> Catalog::parse_file(std::string_view text,
                                                    const std::string& path) {
  const std::string key = digest(text) + path;
  if (const std::scoped_lock lock(mutex_); auto known = texts_.find(key)) return known;
  auto file = std::make_shared<FlowFile>(load_flow_file(text, path));
  file->text = std::string();
  std::size_t weight = 0;
  for (const FlowPtr& flow : file->flows) weight += weight_of(*flow);
  const std::scoped_lock lock(mutex_);
  texts_.put(key, file, weight);
  return file;
}

ParsedFile Catalog::adopt(const std::shared_ptr<const FlowFile>& file, FlowPtr flow,
                          std::string address) {
  ParsedFile parsed{.path = file->path,
                    .flow = std::move(flow),
                    .address = std::move(address),
                    .list = file->is_list ? file : nullptr};
  parsed.digest = {digest(parsed.flow->canonical)};
  put(parsed.digest.bytes, parsed);
  return parsed;
}

ParsedFile Catalog::parse(std::string_view text, const std::string& path) {
  const auto file = parse_file(text, path);
  return adopt(file, file->get(""), path);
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
  if (const auto known = find(key)) {
    file.flow = known->flow;
    file.digest = known->digest;
    return file;
  }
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
  const auto kept = std::make_shared<const ParsedFile>("", file.flow, file.digest);
  const std::scoped_lock lock(mutex_);
  files_.put(key, kept, weight_of(*file.flow));
}

}  // namespace flow
