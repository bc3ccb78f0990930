#pragma once

#include <string>
#include <vector>

#include "daemon/process/config.hpp"
#include "daemon/process/lifetime.hpp"

// The beginning and the end of flowd as a process.
namespace flow {

/// Sets the umask, limits, signals and allocator that a daemon needs.
void prepare_process();

/// Tells the flowctl that started this process that the home is served, and lets go of its pipe.
void report_ready();

/// Logs the start, and tells whoever started the daemon.
void announce_start(const Home& home, const Config& config,
                    const std::vector<std::string>& addresses);

/// Exits, or starts afresh in place. Connections are cut, and their clients send again.
[[noreturn]] void end_process(const Home& home, const Config& config, StopCause cause);

}  // namespace flow
