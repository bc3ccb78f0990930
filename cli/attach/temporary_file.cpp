#include "cli/attach/temporary_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "shared/base/error.hpp"

namespace flow {

Fd open_temporary_file() {
  std::string path = std::filesystem::temp_directory_path() / "flowctl-XXXXXX";
  Fd file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw_errno("cannot create " + path);
  ::unlink(path.c_str());
  return file;
}

}  // namespace flow
