#include "server/base/parallel.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

namespace bellman {

void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> task) {
  if (count == 1) {
    task(0);
  } else if (count > 1) {
    tbb::parallel_for(size_t{0}, count, task);
  }
}

void ParallelRanges(size_t size, size_t grain, absl::FunctionRef<void(size_t, size_t)> task) {
  ParallelFor((size + grain - 1) / grain,
              [&](size_t piece) { task(piece * grain, std::min(size, (piece + 1) * grain)); });
}

}  // namespace bellman
