#include "shared/os/glob.hpp"

#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  const auto glob = unless_refused([&] { return Glob(bytes); });
  if (!glob) return;
  expect(!glob->paths.empty(), "a glob stands for a path");
  for (const auto& path : glob->paths) {
    expect(!path.empty() && path.back().kind != Glob::Part::Kind::kAnyFolders,
           "a path ends in a name");
    for (const Glob::Part& part : path) {
      const bool is_root = &part == &path.front() && part.text == "/";
      expect(is_root || (!part.text.empty() && !part.text.contains('/')), "a part is one name");
    }
  }
}
