#pragma once

namespace flow {

class Engine;

/// Turns the engine on the system's clocks, sleeping whenever it has nothing to do, until `stop_fd`
/// is readable. Commands still waiting then get no answer: end the process.
void run_engine_loop(Engine& engine, int stop_fd);

}  // namespace flow
