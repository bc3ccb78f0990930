#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/flow/definition.hpp"

namespace flow {

/// The flow that `flowctl run` means where a file lists several and none is named.
inline constexpr std::string_view kDefaultFlow = "default";

struct FlowFile {
  std::string path;  ///< Absolute and normal.
  std::string text;  ///< In UTF-8, however the file was saved.
  std::vector<FlowPtr> flows;
  bool is_list = false;  ///< It has the key `flows`.

  [[nodiscard]] bool lists(std::string_view name) const { return is_list && find(name); }
  /// For no name, the only flow or else `default`. Null where there is no such flow.
  [[nodiscard]] FlowPtr find(std::string_view name) const;
  /// The same, but it throws an Error that offers the others.
  [[nodiscard]] FlowPtr get(std::string_view name) const;
  /// Why `find` found nothing, and the remedy.
  [[nodiscard]] std::string why_not_found(std::string_view name) const;
};

/// FILE or FILE#NAME.
struct FlowAddress {
  std::string path;
  std::string name;

  /// A # counts only at the start, or after a flow file's extension.
  static FlowAddress parse(std::string_view written);
  /// What a `flow` step in the file `parent_path` means by `written`. It asks nothing of the disk,
  /// so the daemon can work it out after the files are gone.
  static FlowAddress of_child(const std::string& parent_path, std::string_view written);

  [[nodiscard]] std::string text() const { return name.empty() ? path : path + '#' + name; }
};

struct ReachedFlow {
  const FlowFile* file;
  FlowPtr flow;
  FlowAddress address;  ///< As its parent names it.
};

/// The flow of that name in the first file, then each that it can start from `files` at any depth.
/// The name is ignored where that file is no list. Throws Error.
std::vector<ReachedFlow> reach_flows(std::span<const FlowFile* const> files, std::string_view name);
std::vector<ReachedFlow> reach_flows(std::span<const FlowFile> files, std::string_view name);

}  // namespace flow
