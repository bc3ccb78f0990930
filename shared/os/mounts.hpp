#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace flow {

/// The type of the filesystem that holds `path`, such as "nfs4", if other machines can share it.
std::optional<std::string> network_filesystem_of(const std::string& path);

/// The same for a device, given the text of /proc/self/mountinfo.
std::optional<std::string> network_filesystem_in(std::string_view mounts, dev_t device);

}  // namespace flow
