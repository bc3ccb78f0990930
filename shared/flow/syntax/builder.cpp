#include "shared/flow/syntax/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "shared/flow/limits.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

bool is_merge_key(const SyntaxNode& key) {
  return key.kind == SyntaxNode::Kind::kPlain && key.text == "<<";
}

/// The members of a map, each key once.
class UniqueMembers {
 public:
  explicit UniqueMembers(std::vector<const SyntaxNode*>& members) : members_(members) {}

  bool add(const SyntaxNode& key, const SyntaxNode& value) {
    if (!keys_.insert(key.text).second) return false;
    members_.push_back(&key);
    members_.push_back(&value);
    return true;
  }

 private:
  std::vector<const SyntaxNode*>& members_;
  std::set<std::string_view> keys_;
};

void merge_members(SourceFile& source, const SyntaxNode* merged, UniqueMembers& members) {
  using Nodes = std::span<const SyntaxNode* const>;
  for (const SyntaxNode* map : merged->is_list() ? Nodes(merged->children) : Nodes(&merged, 1)) {
    if (!map->is_map()) source.report(*map, "'<<' merges mappings; write <<: *anchor");
    map->for_each_member(
        [&](const SyntaxNode& key, const SyntaxNode& value) { members.add(key, value); });
  }
}

}  // namespace

void SyntaxBuilder::scalar(SyntaxNode::Kind kind, std::size_t offset, std::string text,
                           Anchor anchor) {
  const Extent extent{.values = 1, .bytes = text.size()};
  spend(offset, extent, 0);
  attach({.node = &source_.add_node(kind, offset, std::move(text)), .extent = extent}, anchor);
}

void SyntaxBuilder::open(SyntaxNode::Kind kind, std::size_t offset, Anchor anchor) {
  const Extent before = spent_;
  spend(offset, {.values = 1}, 1);
  open_.push_back({.node = &source_.add_node(kind, offset), .anchor = anchor, .before = before});
}

void SyntaxBuilder::close() {
  const OpenNode closed = open_.back();
  open_.pop_back();
  if (closed.node->is_map()) settle_members(*closed.node);
  const Extent extent{.values = spent_.values - closed.before.values,
                      .bytes = spent_.bytes - closed.before.bytes};
  attach({.node = closed.node, .extent = extent, .height = closed.height}, closed.anchor);
}

void SyntaxBuilder::alias(std::size_t offset, Anchor anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    source_.abandon(offset, "this alias is inside its own anchor; point it at another value");
  }
  spend(offset, found->second.extent, found->second.height);
  attach(found->second, 0);
}

void SyntaxBuilder::spend(std::size_t offset, Extent extent, std::size_t height) {
  spent_.values += extent.values;
  spent_.bytes += extent.bytes;
  if (open_.size() + height > kMaxDefinitionDepth) {
    source_.abandon(offset, fmt::format("this is nested more than {} levels deep; flatten it",
                                        kMaxDefinitionDepth));
  }
  if (spent_.values > kMaxDefinitionValues || spent_.bytes > kMaxDefinitionBytes) {
    source_.abandon(offset, fmt::format("with any aliases written out, this passes the limit of {} "
                                        "values or {} MiB; split it up",
                                        kMaxDefinitionValues, kMaxDefinitionBytes >> 20));
  }
}

void SyntaxBuilder::attach(const Subtree& subtree, Anchor anchor) {
  if (anchor != 0) anchors_[anchor] = subtree;
  if (open_.empty()) {
    root_ = subtree.node;
    return;
  }
  open_.back().node->children.push_back(subtree.node);
  open_.back().height = std::max(open_.back().height, subtree.height + 1);
}

void SyntaxBuilder::settle_members(SyntaxNode& map) {
  std::vector<const SyntaxNode*> settled;
  settled.reserve(map.children.size());
  UniqueMembers members(settled);
  std::vector<const SyntaxNode*> merges;
  map.for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
    if (is_merge_key(key)) {
      merges.push_back(&value);
    } else if (!key.is_scalar()) {
      source_.report(key, "a key must be text; put quotes around a value that starts with { or [");
    } else if (!members.add(key, value)) {
      source_.report(key, fmt::format("the key '{}' is repeated; keep one", excerpt(key.text)));
    }
  });
  for (const SyntaxNode* merged : merges) merge_members(source_, merged, members);
  map.children = std::move(settled);
}

}  // namespace flow
