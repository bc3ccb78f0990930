#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "daemon/base/recent.hpp"
#include "daemon/store/blob.hpp"
#include "shared/flow/flow_file.hpp"
#include "shared/protocol/ids.hpp"
#include "shared/protocol/place.hpp"

namespace flow {

class Database;

/// A flow's file, checked.
struct ParsedFile {
  std::string path;
  FlowPtr flow;
  Blob digest;          ///< Of its canonical definition.
  Place place;          ///< Of its folder. The Catalog does not look it up.
  std::string address;  ///< As a `flow` step names it: its path, with #NAME where that is given.
  std::shared_ptr<const FlowFile> list;  ///< Its file, where that has the key `flows`.

  /// Empty where it is unknown.
  [[nodiscard]] const std::string& project() const {
    return flow->project.empty() ? place.project : flow->project;
  }
};

/// Parses each definition once. Entries go by content, so a rollback leaves none wrong. Safe from
/// any thread.
class Catalog {
 public:
  /// Throws Error.
  std::shared_ptr<const FlowFile> parse_file(std::string_view text, const std::string& path);
  ParsedFile adopt(const std::shared_ptr<const FlowFile>& file, FlowPtr flow, std::string address);
  /// Both at once, for the file's only or default flow.
  ParsedFile parse(std::string_view text, const std::string& path);
  FlowPtr load(Database& db, VersionKey version);
  /// The file as it would be with this JSON merge patch. Throws Error.
  ParsedFile amend(ParsedFile file, const Json& patch);

 private:
  std::shared_ptr<const ParsedFile> find(const std::string& key);
  void put(const std::string& key, const ParsedFile& file);

  std::mutex mutex_;
  Recent<std::string, FlowFile> texts_{std::size_t{8} << 20};
  Recent<std::string, ParsedFile> files_{std::size_t{8} << 20};
};

}  // namespace flow
