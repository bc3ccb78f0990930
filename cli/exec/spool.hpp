#pragma once

#include "shared/file.hpp"

namespace flow {

/// An empty file with no name, in $TMPDIR, which only this user can read.
Fd open_spool();

}  // namespace flow
