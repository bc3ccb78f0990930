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
/// Each of `secret_forms` counts, also where base64 is broken into lines. Occurrences that overlap
/// become one `***`.
/// A copy shares the costly part, so make one and copy it for each stream.
class Masker {
 public:
  explicit Masker(const std::vector<std::string>& secrets) { add(secrets); }

  /// Masks these too from here on, also in the middle of a stream. Copies are not affected.
  void add(const std::vector<std::string>& secrets);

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

  void scan(std::string_view bytes, std::uint64_t position);
  /// The next CR or LF from `at` on that ends a full line of base64, or else the size.
  std::size_t find_base64_break(std::string_view bytes, std::size_t at);
  void pass_base64_break(char byte, std::uint64_t position);
  /// Where the last `length` bytes that the matcher read before `end` begin.
  [[nodiscard]] std::uint64_t start_of(std::size_t length, std::uint64_t end) const;
  void note_match(Span match);
  void emit_until(std::uint64_t limit, std::string_view bytes, std::string& out);

  std::shared_ptr<const SecretMatcher> matcher_;
  std::uint32_t state_ = 0;
  std::uint64_t position_ = 0;  ///< Of the first byte that is being fed.
  std::uint64_t emitted_ = 0;   ///< All before it is written or masked.
  std::string held_;            ///< The bytes just before `position_`.
  std::deque<Span> matches_;    ///< Not yet written; ordered and disjoint.
  std::size_t base64_run_ = 0;  ///< How many of the latest bytes are base64, up to a full line.
  bool after_return_ = false;
  std::vector<std::uint64_t> passed_breaks_;  ///< Which the matcher did not read.
};

/// The texts that give a secret away:
/// - itself, less the white space around it, and each of its lines that is not too short;
/// - its base64, standard and URL-safe, wherever in the encoded data it lies;
/// - what the common URL and JSON encoders make of it.
/// None is empty, and none is given twice.
std::vector<std::string> secret_forms(std::string_view secret);

}  // namespace flow
