#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace flow::test {

/// Every choice of a simulation. The standard fixes this generator's output, and not that of its
/// distributions, so a seed means the same everywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : bits_(seed) {}

  int below(std::size_t bound) { return static_cast<int>(bits_() % bound); }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool percent(int chance) { return below(100) < chance; }

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937_64 bits_;
};

/// A promise was broken. It is no std::exception, so the engine cannot take it for its own.
struct Violation {
  std::string what;
};

inline void promise(bool kept, const char* what, const std::string& subject = "") {
  if (!kept) throw Violation{what + (subject.empty() ? "" : ": " + subject)};
}

}  // namespace flow::test
