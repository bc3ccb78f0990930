#include "shared/flow/loader.hpp"

#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <functional>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/check/child_steps.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/read/draft.hpp"
#include "shared/flow/read/flow_list.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

/// A stored definition is spared the checks that an earlier release did not make.
enum class DefinitionAge : std::uint8_t { kNew, kStored };

/// A file's flows together with their source, so that a later check can still point into the text.
class LoadedFile {
 public:
  LoadedFile(std::string_view text, const std::string& path,
             DefinitionAge age = DefinitionAge::kNew)
      : source_(text, path, kInvalidDefinition), age_(age) {
    const SyntaxNode& root = source_.parse();
    const SyntaxNode* listed = root.find("flows");
    file_ = {.path = path, .text = source_.text(), .is_list = listed != nullptr};
    for (const SyntaxNode* node : listed ? expand_flow_list(source_, root) : std::vector{&root}) {
      add_flow(*node, listed);
    }
    if (age == DefinitionAge::kStored) return;
    for_each_child_step([&](const ChildStep& step) {
      if (step.address.path.empty()) check_child_step(source_, step, file_);
    });
  }

  [[nodiscard]] const FlowFile& file() const { return file_; }
  [[nodiscard]] SourceFile& source() { return source_; }

  /// Those that name a file, or a flow of this one.
  void for_each_child_step(const std::function<void(const ChildStep&)>& visit) const {
    for (const FlowDraft& draft : drafts_) {
      for (const Step* step : draft.flow.all_steps) {
        const auto* child = std::get_if<ChildAction>(&step->action);
        if (child == nullptr || child->file.empty()) continue;
        visit({*draft.origins[step->index].node, FlowAddress::parse(child->file), step->is_need});
      }
    }
  }

 private:
  void add_flow(const SyntaxNode& node, const SyntaxNode* listed) {
    if (listed != nullptr) spend(node);
    const auto flow = std::make_shared<Flow>();
    file_.flows.push_back(flow);
    FlowDraft& draft = drafts_.emplace_back(source_, *flow, listed);
    read_flow(draft, node);
    link_steps(draft);
    check_references(draft);
    check_shell_texts(draft);
    check_scratch_across_waits(draft);
    if (age_ == DefinitionAge::kNew) check_unexpanded_variables(draft, node);
    if (!source_.has_problems()) write_canonical(draft);
  }

  /// Each flow of a list has its own copy of the defaults.
  void spend(const SyntaxNode& node) {
    constexpr std::size_t kBytesForAValue = kMaxDefinitionBytes / kMaxDefinitionValues;
    expanded_bytes_ += node.text.size() + kBytesForAValue;
    if (expanded_bytes_ > kMaxDefinitionBytes) {
      source_.abandon(0, fmt::format("with its defaults in each flow, this passes the limit of {} "
                                     "MiB; split the file",
                                     kMaxDefinitionBytes >> 20));
    }
    for (const SyntaxNode* child : node.children) spend(*child);
  }

  SourceFile source_;
  DefinitionAge age_;
  FlowFile file_;
  std::deque<FlowDraft> drafts_;
  std::size_t expanded_bytes_ = 0;
};

/// A piped flow, as from /dev/stdin or <(...), counts as a file in the current directory: its steps
/// and its child files have no business in /dev.
std::filesystem::path place_of_flow(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.parent_path();
  const bool piped = folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd";
  return piped ? path.filename() : path;
}

class FlowFileLoader {
 public:
  std::vector<FlowFile> load(const std::string& path) {
    try {
      add_file(std::filesystem::absolute(place_of_flow(path)).lexically_normal(), path);
    } catch (const std::system_error& error) {
      const std::string message =
          fmt::format("cannot read it: {}; check the path", error.code().message());
      const Json problem{{"file", path}, {"line", 0}, {"column", 0}, {"message", message}};
      throw Error(ErrorKind::kInvalid, kInvalidDefinition, path + ": " + message,
                  {{"problems", Json::array({problem})}});
    }
    for (std::size_t index = 0; index < files_.size(); ++index) {
      const std::unique_ptr<LoadedFile> parent = std::move(definitions_[index]);
      try {
        if (parent) add_children(*parent, std::string(files_[index].path));
      } catch (const Error& error) {
        errors_.add(error);
      }
    }
    errors_.throw_any();
    return std::move(files_);
  }

 private:
  /// `shown` is its path as the user would type it. Throws std::system_error if it is unreadable.
  std::size_t add_file(const std::string& path, const std::string& shown) {
    if (const auto known = indexes_.find(path); known != indexes_.end()) return known->second;
    const std::string text = read_file(files_.empty() ? shown : path, kMaxDefinitionBytes);
    FlowFile file;
    std::unique_ptr<LoadedFile> definition;
    try {
      definition = std::make_unique<LoadedFile>(text, shown);
      file = definition->file();
    } catch (const Error& error) {
      errors_.add(error);
    }
    file.path = path;
    files_.push_back(std::move(file));
    definitions_.push_back(std::move(definition));
    return indexes_[path] = files_.size() - 1;
  }

  void add_children(LoadedFile& parent, const std::string& parent_path) {
    SourceFile& source = parent.source();
    parent.for_each_child_step([&](const ChildStep& step) {
      const std::string& written = step.address.path;
      if (written.empty()) return;
      const SyntaxNode& node = step.node;
      const std::string shown = FlowAddress::of_child(place_of_flow(source.path()), written).path;
      try {
        const std::size_t index = add_file(FlowAddress::of_child(parent_path, written).path, shown);
        if (!files_[index].flows.empty()) check_child_step(source, step, files_[index]);
      } catch (const std::system_error& error) {
        source.report(*node.find("flow"),
                      fmt::format("cannot read {}: {}; a child's path is relative to this file",
                                  excerpt(shown, 300), error.code().message()));
      }
      if (files_.size() > kMaxFlowFiles) {
        source.abandon(node.offset, fmt::format("the flow names more than the limit of {} files; "
                                                "apply the children, and call them by name",
                                                kMaxFlowFiles));
      }
    });
    source.throw_problems();
  }

  std::vector<FlowFile> files_;
  std::vector<std::unique_ptr<LoadedFile>> definitions_;  ///< Each until its children are read.
  std::map<std::string, std::size_t> indexes_;
  DefinitionErrors errors_;
};

}  // namespace

FlowFile load_flow_file(std::string_view text, const std::string& path) {
  LoadedFile loaded(text, path);
  loaded.source().throw_problems();
  return loaded.file();
}

FlowPtr load_stored_flow(std::string_view definition_json) {
  LoadedFile loaded(definition_json, "stored.json", DefinitionAge::kStored);
  loaded.source().throw_problems();
  return loaded.file().flows.front();
}

std::vector<FlowFile> load_flow_files(const std::string& path) {
  return FlowFileLoader().load(path);
}

Json parse_data(std::string_view text, const std::string& what) {
  SourceFile source(text, what, "invalid");
  const SyntaxNode& root = parse_json_syntax(source);
  source.throw_problems();
  return to_data(root);
}

}  // namespace flow
