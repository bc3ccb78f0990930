#pragma once

namespace flow {

class Engine;
class Home;
class Hosts;
class HttpServer;
class LogFiles;
class Readers;
struct Config;

/// What routes work with. All of it lives as long as the process.
struct Services {
  Engine& engine;
  Readers& readers;
  const LogFiles& logs;
  Hosts& hosts;
  const Home& home;
  const Config& config;
  HttpServer& server;
};

}  // namespace flow
