#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "shared/flow/flow_file.hpp"

namespace flow {

/// A flow, and the file that it is in.
struct TestedFlow {
  std::shared_ptr<const FlowFile> file;
  FlowPtr flow;
};

/// A step that a test names, and the top-level step of the tested flow that it is part of.
struct NamedStep {
  const Step* step = nullptr;
  const Step* top = nullptr;
  std::size_t loops = 0;  ///< How many `for_each` stand around it or on it, in parents too.
};

/// A flow's file and all that it can start. A test has no stored flows, so a `flow` step that gives
/// only a name means the project's own flow of that name.
class TestedFlows {
 public:
  /// As load_flow_files gives them.
  explicit TestedFlows(std::vector<FlowFile> files);

  [[nodiscard]] const std::shared_ptr<const FlowFile>& first() const { return first_; }
  [[nodiscard]] const auto& by_path() const { return files_; }

  [[nodiscard]] const std::vector<FlowPtr>& all() const { return all_; }

  /// Nothing for a name that no file here has.
  [[nodiscard]] std::optional<TestedFlow> child_of(const std::string& parent_path,
                                                   const ChildAction& action) const;

  /// `path` has no item numbers.
  [[nodiscard]] std::optional<NamedStep> find_step(const TestedFlow& in,
                                                   std::string_view path) const;
  /// The likely fix for a path that `find_step` does not find.
  [[nodiscard]] std::string suggest_step(const TestedFlow& in, std::string_view path) const;

 private:
  void add(std::vector<FlowFile> files);
  void add_named(const std::string& parent_path, const std::string& name);

  std::shared_ptr<const FlowFile> first_;
  std::map<std::string, std::shared_ptr<const FlowFile>> files_;
  std::vector<FlowPtr> all_;
  /// By the parent's path and the name.
  std::map<std::pair<std::string, std::string>, FlowAddress> named_;
};

}  // namespace flow
