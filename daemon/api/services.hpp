#pragma once

#include <functional>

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

  /// A route's handler, from a function that takes these services, then `more`, then the request.
  auto bind(auto function, auto... more) {
    return std::bind_front(function, std::ref(*this), more...);
  }
};

}  // namespace flow
