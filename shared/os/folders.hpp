#pragma once

#include <string>
#include <vector>

namespace flow {

/// Without "." and "..". Empty where the folder cannot be read.
std::vector<std::string> list_folder(const std::string& path);

/// For this user alone. Gives false where it exists already. Throws std::system_error.
bool make_private_folder(const std::string& path);

/// Deletes all that it can of a file or tree, however deep and whatever its modes. Follows no link
/// and enters no mount.
void remove_tree(const std::string& path);

}  // namespace flow
