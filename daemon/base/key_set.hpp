#pragma once

#include <bit>
#include <cstdint>
#include <map>

#include "shared/protocol/ids.hpp"

namespace flow {

/// A set of row keys that takes about a byte for each where they lie close together, as those of a
/// wide group do.
template <typename Key>
class KeySet {
 public:
  void insert(Key key) { words_[number_of(key) / kWordBits] |= bit_of(key); }

  [[nodiscard]] bool empty() const { return words_.empty(); }
  [[nodiscard]] bool contains(Key key) const {
    const auto word = words_.find(number_of(key) / kWordBits);
    return word != words_.end() && (word->second & bit_of(key)) != 0;
  }

  /// The lowest, of a set that is not empty.
  [[nodiscard]] Key first() const {
    const auto& [place, bits] = *words_.begin();
    return Key{place * kWordBits + std::countr_zero(bits)};
  }
  Key take_first() {
    const Key key = first();
    words_.begin()->second ^= bit_of(key);
    if (words_.begin()->second == 0) words_.erase(words_.begin());
    return key;
  }

 private:
  static constexpr std::int64_t kWordBits = 64;
  static std::uint64_t bit_of(Key key) { return std::uint64_t{1} << (number_of(key) % kWordBits); }

  std::map<std::int64_t, std::uint64_t> words_;
};

}  // namespace flow
