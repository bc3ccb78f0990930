#pragma once

#include "shared/os/file.hpp"

namespace flow {

/// An empty file with no name, in $TMPDIR, which only this user can read.
Fd open_temporary_file();

}  // namespace flow
