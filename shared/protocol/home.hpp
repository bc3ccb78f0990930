#pragma once

#include <string>
#include <string_view>

namespace flow {

/// $HOME, or else what the user database says. Throws Error.
std::string user_folder();

/// The folder that holds all state.
class Home {
 public:
  /// $FLOW_HOME, or ~/.local/state/flowd. It asks nothing of the disk. Throws Error.
  static Home locate();
  /// The one that is meant without $FLOW_HOME.
  static Home usual();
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
  /// A link to the systemd unit that `flowctl daemon install` wrote.
  [[nodiscard]] std::string service_link() const { return file("flowd.service"); }
  /// Whether that unit is there, so that the home is served after a reboot.
  [[nodiscard]] bool has_service() const;

 private:
  std::string path_;
};

}  // namespace flow
