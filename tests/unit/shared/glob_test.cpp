#include "shared/os/glob.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>

#include <filesystem>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/os/folders.hpp"

namespace flow {
namespace {

struct GlobTree {
  GlobTree() {
    for (const char* file : {"a.c", "b.h", ".hidden.c", ".git/x.c", "src/m.c", "src/[id].c",
                             "src/deep/n.c", "src/deep/n_test.c"}) {
      std::filesystem::create_directories((root / file).parent_path());
      open_file(root / file, O_WRONLY | O_CREAT);
    }
    std::filesystem::create_symlink("..", root / "src/deep/loop");
    std::filesystem::create_symlink("nowhere", root / "dangling.c");
  }
  ~GlobTree() { remove_tree(root); }

  /// The files, and then each glob that chose none after a question mark.
  [[nodiscard]] std::string find(std::initializer_list<std::string_view> written,
                                 const char* from = ".") const {
    const std::vector<Glob> globs(written.begin(), written.end());
    std::string found;
    const auto note = [&](const std::string& path, const struct stat& /*status*/) {
      found += path + ' ';
    };
    const Fd folder = open_file(root / from, O_PATH);
    for (const std::string& idle : find_files(folder.get(), globs, note, [] {}))
      found += '?' + idle;
    return found;
  }

  std::filesystem::path root = std::filesystem::temp_directory_path() / ("glob-" + random_id(8));
};

TEST_CASE_FIXTURE(GlobTree, "globs choose files, and the last that matches decides") {
  CHECK(find({"*.c"}) == ".hidden.c a.c ");
  CHECK(find({"**/*.c", "!**/*_test.c", "!.*"}) == "a.c src/[id].c src/deep/n.c src/m.c ");
  CHECK(find({"src", "!src/deep", "src/deep/n.c"}) == "src/[id].c src/deep/n.c src/m.c ");
  CHECK(find({"./{a,b}.{c,h}", "a.?"}) == "a.c b.h ");
  CHECK(find({"src/\\[id].c", "src/[!x].c"}) == "src/[id].c src/m.c ");
  CHECK(find({"src/deep/**"}) == "src/deep/n.c src/deep/n_test.c ");
  CHECK(find({".git/x.c", "*.rs", "!*.go"}) == ".git/x.c ?*.rs");
  CHECK(find({"../src/m.c", "../*.h"}, "src") == "../b.h ../src/m.c ");
  CHECK(find({(root / "*.h").native()}) == (root / "b.h ").native());
  CHECK(find({"src/**/loop/m.c"}) == "?src/**/loop/m.c");
}

TEST_CASE("a broken glob is refused") {
  for (const char* text : {"", "!", "a[b", "a{b", "src/**.c", "src\\",
                           "{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}"}) {
    CHECK_THROWS_AS(Glob{text}, Error);
  }
}

}  // namespace
}  // namespace flow
