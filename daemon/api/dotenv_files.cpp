#include "daemon/api/dotenv_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "shared/flow/dotenv.hpp"

namespace flow {

void read_dotenv_files(const DotenvUnread& unread, Caller& caller) {
  for (const auto& [key, paths] : unread.paths) {
    Variables& variables = caller.dotenv[key];
    for (const std::string& path : paths) {
      std::error_code unreadable;
      const auto status = std::filesystem::status(path, unreadable);
      if (status.type() == std::filesystem::file_type::not_found) continue;
      // A pipe could keep this thread for ever, and Python's environments are folders of this name.
      if (!unreadable && !is_regular_file(status)) {
        throw invalid(
            fmt::format("{} in `dotenv` is not a regular file: name another, or give a "
                        "pipe with --env-file",
                        path));
      }
      read_dotenv_file(path, std::bind_front(&Caller::variable, &caller), variables);
    }
  }
}

}  // namespace flow
