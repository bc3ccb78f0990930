#pragma once

#include "tests/unit/simulation/model.hpp"

namespace flow::test {

struct Story {
  std::string broken_promise;  ///< Empty where all were kept.
  std::string moves;           ///< The flows and what happened to them, a line each.
};

/// Lives through one random history, then lets every run finish.
Story simulate(std::uint64_t seed, Tally& tally);

}  // namespace flow::test
