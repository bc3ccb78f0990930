#include <fcntl.h>
#include <unistd.h>

#include "cli/framework/command.hpp"
#include "shared/os/program.hpp"

namespace {

/// After `flowctl ... >&-`, the next socket would become stdout and be sent the output.
void fill_closed_standard_descriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

}  // namespace

int main(int argc, char** argv) {
  fill_closed_standard_descriptors();
  flow::remember_command_line({argv, static_cast<std::size_t>(argc)});
  return flow::dispatch(flow::root_command(argc > 1 ? argv[1] : ""), {argv + 1, argv + argc});
}
