#pragma once

#include <cstddef>

// The stated limits of the format. docs/flow-format.md lists them for users.
namespace flow {

/// Of a file, and of its canonical form, which must load again.
inline constexpr std::size_t kMaxDefinitionBytes = std::size_t{16} << 20;
/// Below kMaxJsonDepth, which leaves room for the API to wrap a definition or an input.
inline constexpr std::size_t kMaxDefinitionDepth = 60;
/// Keys and values, with each alias counted as all that it stands for.
inline constexpr std::size_t kMaxDefinitionValues = 2'000'000;
inline constexpr std::size_t kMaxSteps = 200'000;
inline constexpr std::size_t kMaxFlowFiles = 1'000;
inline constexpr std::size_t kMaxListedFlows = 1'000;
/// Of all flows in a file, each with what it needs directly or through others.
inline constexpr std::size_t kMaxNeedLinks = 100'000;
inline constexpr std::size_t kMaxGlobs = 1'000;
inline constexpr std::size_t kMaxDotenvFiles = 16;
inline constexpr std::size_t kMaxNameBytes = 255;
inline constexpr std::size_t kMaxProblems = 100;
/// What the references in one value may bring in.
inline constexpr std::size_t kMaxRenderedBytes = std::size_t{128} << 20;

}  // namespace flow
