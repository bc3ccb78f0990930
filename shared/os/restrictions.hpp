// What a process passes on to its children, and they may be unable to undo.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace flow {

/// Lifts limits, and resets priorities and the choice of processors, as far as this process may.
/// Safe between fork and exec.
void shed_restrictions();

/// This process's low priority, hard limits, loss of privileges, filters and namespaces.
class Restrictions {
 public:
  Restrictions();

  /// Whether that process is spared one of them, and has no worse one of its own. So no two
  /// processes are each freer than the other. It costs nothing where this one has none.
  [[nodiscard]] bool is_freer(pid_t other) const;

 private:
  std::vector<std::int64_t> own_;  ///< By kind. Zero is none, and more is worse.
};

}  // namespace flow
