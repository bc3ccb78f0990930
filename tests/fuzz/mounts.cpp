#include "shared/os/mounts.hpp"

#include <sys/sysmacros.h>

#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  const auto type = network_filesystem_in(bytes, makedev(0, 1));
  expect(!type || (bytes.contains("0:1") && bytes.contains(" - " + *type)),
         "a type is the table's");
}
