#pragma once

#include <cstdint>

#include "server/base/control.h"

namespace bellman {

// While it lives, PollCancellation on this thread, and in its ParallelFor tasks, asks `control`.
class CancellationScope {
 public:
  explicit CancellationScope(const Control* control);
  ~CancellationScope();
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;

  // Null outside any scope.
  static const Control* Current();

 private:
  const Control* outer_;
};

// Throws Cancelled if the current scope's job has been cancelled.
void PollCancellation();

// For loops of cheap steps: polls on one `step` in 64.
inline void PollCancellation(uint64_t step) {
  if (step % 64 == 0) PollCancellation();
}

}  // namespace bellman
