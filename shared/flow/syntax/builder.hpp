#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "shared/flow/syntax/source.hpp"

namespace flow {

/// Turns a parser's events into a tree within the format's limits. It refuses repeated keys, and
/// applies YAML's `<<`.
class SyntaxBuilder {
 public:
  /// The parser's number for an anchor; zero for none.
  using Anchor = std::size_t;

  explicit SyntaxBuilder(SourceFile& source) : source_(source) {}

  void scalar(SyntaxNode::Kind kind, std::size_t offset, std::string text, Anchor anchor = 0);
  void open(SyntaxNode::Kind kind, std::size_t offset, Anchor anchor = 0);
  void close();
  void alias(std::size_t offset, Anchor anchor);

  [[nodiscard]] bool expects_key() const {
    return !open_.empty() && open_.back().node->is_map() &&
           open_.back().node->children.size() % 2 == 0;
  }

  /// Null until a whole value has been read.
  [[nodiscard]] const SyntaxNode* root() const { return root_; }

 private:
  /// The size of a tree with its aliases written out.
  struct Extent {
    std::size_t values = 0;
    std::size_t bytes = 0;
  };
  struct Subtree {
    const SyntaxNode* node = nullptr;
    Extent extent;
    std::size_t height = 0;
  };
  struct OpenNode {
    SyntaxNode* node = nullptr;
    Anchor anchor = 0;
    Extent before;
    std::size_t height = 1;
  };

  void spend(std::size_t offset, Extent extent, std::size_t height);
  void attach(const Subtree& subtree, Anchor anchor);
  void settle_members(SyntaxNode& map);

  SourceFile& source_;
  const SyntaxNode* root_ = nullptr;
  Extent spent_;
  std::vector<OpenNode> open_;
  std::map<Anchor, Subtree> anchors_;
};

}  // namespace flow
