// Whether an attempt left something in the scratch folder.

#include "shared/os/folders.hpp"
#include "tests/unit/executors/rig.hpp"

namespace flow {
namespace {

TEST_CASE_FIXTURE(Rig, "only an attempt that adds to the scratch folder or changes it counts") {
  const auto leaves_files = [&](const std::string& text) {
    const AttemptResult result = run(script("top=$PWD; cd \"$FLOW_SANDBOX_DIR\"; " + text));
    REQUIRE(result.code == 0);
    return result.left_files;
  };
  CHECK_FALSE(leaves_files("true"));
  CHECK_FALSE(leaves_files("touch brief; rm brief"));
  CHECK(leaves_files("mkdir -p a/b; echo 1 > a/b/file; echo > other; ln -s /usr link"));
  CHECK_FALSE(leaves_files("true"));
  CHECK_FALSE(leaves_files("cat a/b/file; ls -R; touch a/brief; rm a/brief"));
  CHECK_FALSE(leaves_files("cp -al a \"$top/linked\""));
  CHECK(leaves_files("echo 2 > a/b/file"));
  CHECK(leaves_files("touch -r a/b/file \"$top/t\"; echo 3 > a/b/file; touch -r \"$top/t\" a/b/*"));
  CHECK(leaves_files("chmod +x a/b/file"));
  CHECK(leaves_files("mv a/b a/c"));
  CHECK(leaves_files("mkdir empty"));
  CHECK(leaves_files("rm other"));
  CHECK_FALSE(leaves_files("rm -r \"$FLOW_SANDBOX_DIR\""));
}

TEST_CASE_FIXTURE(Rig, "a change straight after another is seen") {
  make_private_folder(path("watched"));
  for (int round = 0; round < 50; ++round) {
    write("watched/file", "a");
    const FolderSnapshot before(path("watched"));
    write("watched/file", "b");
    REQUIRE(before.has_new_content());
  }
}

TEST_CASE_FIXTURE(Rig, "a folder that is too large to look through counts as changed") {
  make_private_folder(path("watched"));
  for (const std::string name : {"a", "b", "c"}) write("watched/" + name, "");
  CHECK_FALSE(FolderSnapshot(path("watched"), 3).has_new_content());
  CHECK(FolderSnapshot(path("watched"), 2).has_new_content());
}

}  // namespace
}  // namespace flow
