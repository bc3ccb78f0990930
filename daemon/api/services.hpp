#pragma once

namespace flow {

class Engine;
class LogFiles;
class Readers;

/// What routes work with. All of it lives as long as the process.
struct Services {
  Engine& engine;
  Readers& readers;
  const LogFiles& logs;
};

}  // namespace flow
