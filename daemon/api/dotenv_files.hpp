#pragma once

#include <optional>

#include "daemon/engine/runs/dotenv.hpp"

namespace flow {

/// Gives the caller the values of those files. One that is missing is skipped. Throws Error.
void read_dotenv_files(const DotenvUnread& unread, Caller& caller);

/// Does `work`, and does it again after reading the dotenv files that the engine turns out to lack.
template <typename Work>
auto with_dotenv_files(std::optional<Caller>& caller, Work work) {
  while (true) {
    try {
      return work();
    } catch (const DotenvUnread& unread) {
      read_dotenv_files(unread, caller.value());
    }
  }
}

}  // namespace flow
