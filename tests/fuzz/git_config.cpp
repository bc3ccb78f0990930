#include <filesystem>
#include <fstream>

#include "shared/protocol/place.hpp"
#include "tests/fuzz/target.hpp"

namespace {

struct Checkout {
  Checkout() {
    flow::expect(::mkdtemp(folder.data()) != nullptr, "a folder can be made");
    std::filesystem::create_directory(folder + "/.git");
    std::ofstream(folder + "/.git/HEAD") << "ref: refs/heads/main\n";
  }
  ~Checkout() { std::filesystem::remove_all(folder); }

  std::string folder = std::filesystem::temp_directory_path() / "flow-fuzz-XXXXXX";
};

}  // namespace

void flow::fuzz_one(std::string_view bytes) {
  static const Checkout checkout;
  std::ofstream(checkout.folder + "/.git/config") << "[remote \"up\"]\nurl = " << bytes;
  expect(!Place::of(checkout.folder).project.empty(), "a repository has a project");
}
