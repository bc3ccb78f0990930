#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace flow {

class SecretMatcher;

/// Replaces secrets in a stream with `***`, in linear time and however the stream is split.
/// Occurrences that overlap become one `***`. White space around a secret is not part of it, and
/// each line of a secret is also masked alone, unless it is too short to give anything away.
/// A copy shares the costly part, so make one and copy it for each stream.
class Masker {
 public:
  explicit Masker(const std::vector<std::string>& secrets);

  /// Appends to `out` all that is settled. The possible start of a secret is held back.
  void feed(std::string_view bytes, std::string& out);

  /// Ends the stream. The masker is then ready for another.
  void finish(std::string& out);

  /// One whole stream.
  std::string mask(std::string_view text);

 private:
  /// Positions in the stream.
  struct Span {
    std::uint64_t begin;
    std::uint64_t end;
  };

  void note_match(Span match);
  void emit_until(std::uint64_t limit, std::string_view bytes, std::string& out);

  std::shared_ptr<const SecretMatcher> matcher_;
  std::uint32_t state_ = 0;
  std::uint64_t position_ = 0;  ///< Of the first byte that is being fed.
  std::uint64_t emitted_ = 0;   ///< All before it is written or masked.
  std::string held_;            ///< The bytes just before `position_`.
  std::deque<Span> matches_;    ///< Not yet written; ordered and disjoint.
};

}  // namespace flow
