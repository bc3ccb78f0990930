#pragma once

#include <cstdint>

#include "shared/base/time.hpp"

namespace flow {

class Engine;
class LogFiles;
class Readers;

/// Prunes what ended `keep` or longer before `now`, and gives the time at which more will have.
WallTime prune_expired(Engine& engine, Readers& readers, const LogFiles& logs, Duration keep,
                       WallTime now);

/// Does that on a thread of its own, which sleeps in between and ends with the process.
void start_retention(Engine& engine, Readers& readers, const LogFiles& logs, std::int64_t days);

}  // namespace flow
