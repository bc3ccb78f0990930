#pragma once

#include <string>
#include <string_view>

namespace flow {

/// The folder that holds all state.
class Home {
 public:
  /// $FLOW_HOME, or ~/.local/state/flowd. It asks nothing of the disk. Throws Error.
  static Home locate();
  explicit Home(std::string absolute_path) : path_(std::move(absolute_path)) {}

  /// Whether it is there. Throws Error if another user owns it or can write to it.
  [[nodiscard]] bool exists() const;
  /// Makes it where missing, checks it as `exists` does, and leaves it with mode 0700.
  void create() const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(std::string_view name) const {
    return path_ + '/' + std::string(name);
  }
  [[nodiscard]] std::string database() const { return file("flowd.db"); }
  [[nodiscard]] std::string socket() const { return file("flowd.sock"); }
  [[nodiscard]] std::string log() const { return file("flowd.log"); }
  [[nodiscard]] std::string config() const { return file("flowd.toml"); }
  [[nodiscard]] std::string lock() const { return file("flowd.lock"); }

 private:
  std::string path_;
};

}  // namespace flow
