#include "shared/flow/loader.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/read/draft.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

/// A stored definition is spared the checks that an earlier release did not make.
enum class DefinitionAge : std::uint8_t { kNew, kStored };

/// A flow together with its source, so that a later check can still point into the text.
class LoadedDefinition {
 public:
  LoadedDefinition(std::string_view text, const std::string& path,
                   DefinitionAge age = DefinitionAge::kNew)
      : source_(text, path, kInvalidDefinition), draft_{.source = source_, .flow = *flow_} {
    const SyntaxNode& root = parse(text);
    read_flow(draft_, root);
    link_steps(draft_);
    check_references(draft_);
    check_shell_texts(draft_);
    if (age == DefinitionAge::kNew) check_unexpanded_variables(draft_, root);
    if (!source_.has_problems()) write_canonical(draft_);
  }

  [[nodiscard]] FlowPtr flow() const { return flow_; }
  [[nodiscard]] SourceFile& source() { return source_; }
  [[nodiscard]] const SyntaxNode& node_of(const Step& step) const {
    return *draft_.origins[step.index].node;
  }

 private:
  /// The text decides and not the file's name, as a stored definition is JSON whatever its file
  /// was.
  const SyntaxNode& parse(std::string_view text) {
    if (!opens_like_json(source_.text())) return parse_yaml_syntax(source_);
    try {
      return parse_json_syntax(source_);
    } catch (const Error&) {
      if (!source_.path().ends_with(".yaml") && !source_.path().ends_with(".yml")) throw;
    }
    source_ = SourceFile(text, source_.path(), kInvalidDefinition);
    return parse_yaml_syntax(source_);
  }

  SourceFile source_;
  std::shared_ptr<Flow> flow_ = std::make_shared<Flow>();
  FlowDraft draft_;
};

/// What can be known before the run: the keys of a literal `input`, against those declared.
void check_child_input(SourceFile& source, const SyntaxNode& step, const Flow& child) {
  const SyntaxNode* given = step.find("input");
  if (!child.inputs || (given != nullptr && holds_reference(given->text))) return;
  std::set<std::string_view> names;
  if (given != nullptr) {
    given->for_each_member([&](const SyntaxNode& key, const SyntaxNode& /*value*/) {
      names.insert(key.text);
      if (child.inputs->contains(key.text)) return;
      source.report(key, fmt::format("{} declares no input '{}'; {}", child.name, excerpt(key.text),
                                     suggest_among(key.text, *child.inputs, "inputs")));
    });
  }
  for (const auto& [name, input] : *child.inputs) {
    if (!input.required || input.default_value || names.contains(name)) continue;
    source.report(
        *step.find("flow"),
        fmt::format("{0} requires the input '{1}'; add input: {{{1}: VALUE}}", child.name, name));
  }
}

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
      const std::unique_ptr<LoadedDefinition> parent = std::move(definitions_[index]);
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
    FlowFile file{.path = path,
                  .text = read_file(files_.empty() ? shown : path, kMaxDefinitionBytes)};
    std::unique_ptr<LoadedDefinition> definition;
    try {
      definition = std::make_unique<LoadedDefinition>(file.text, shown);
      file.flow = definition->flow();
      file.text = definition->source().text();
    } catch (const Error& error) {
      errors_.add(error);
    }
    files_.push_back(std::move(file));
    definitions_.push_back(std::move(definition));
    return indexes_[path] = files_.size() - 1;
  }

  void add_children(LoadedDefinition& parent, const std::string& parent_path) {
    SourceFile& source = parent.source();
    for (const Step* step : parent.flow()->all_steps) {
      const auto* child = std::get_if<ChildAction>(&step->action);
      if (child == nullptr || child->file.empty()) continue;
      const SyntaxNode& node = parent.node_of(*step);
      const std::string shown = child_file_path(place_of_flow(source.path()), child->file);
      try {
        const FlowPtr flow =
            files_[add_file(child_file_path(parent_path, child->file), shown)].flow;
        if (flow) check_child_input(source, node, *flow);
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
    }
    source.throw_problems();
  }

  std::vector<FlowFile> files_;
  std::vector<std::unique_ptr<LoadedDefinition>>
      definitions_;  ///< Each until its children are read.
  std::map<std::string, std::size_t> indexes_;
  DefinitionErrors errors_;
};

}  // namespace

FlowPtr load_flow(std::string_view text, const std::string& path) {
  LoadedDefinition definition(text, path);
  definition.source().throw_problems();
  return definition.flow();
}

FlowPtr load_stored_flow(std::string_view definition_json) {
  LoadedDefinition definition(definition_json, "stored.json", DefinitionAge::kStored);
  definition.source().throw_problems();
  return definition.flow();
}

std::vector<FlowFile> load_flow_files(const std::string& path) {
  return FlowFileLoader().load(path);
}

std::string child_file_path(const std::string& parent_path, const std::string& file) {
  return (std::filesystem::path(parent_path).parent_path() / file).lexically_normal();
}

Json parse_data(std::string_view text, const std::string& what) {
  SourceFile source(text, what, "invalid");
  const SyntaxNode& root = parse_json_syntax(source);
  source.throw_problems();
  return to_data(root);
}

}  // namespace flow
