#include "server/base/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "server/base/cancellation.h"
#include "server/base/own_context.h"

namespace bellman {

size_t ThreadCount() { return tbb::this_task_arena::max_concurrency(); }

void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> task) {
  if (count == 1) {
    PollCancellation();
    task(0);
  } else if (count > 1) {
    const Control* control = CancellationScope::Current();
    const auto run = [&](size_t index) {
      const CancellationScope scope(control);
      PollCancellation();
      task(index);
    };
    OwnContext context;
    tbb::parallel_for(size_t{0}, count, run, context);
  }
}

void ParallelRanges(size_t size, size_t grain, absl::FunctionRef<void(size_t, size_t)> task) {
  ParallelFor((size + grain - 1) / grain,
              [&](size_t piece) { task(piece * grain, std::min(size, (piece + 1) * grain)); });
}

}  // namespace bellman
