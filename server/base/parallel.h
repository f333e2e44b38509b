#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>

namespace bellman {

// How many tasks can run at once.
size_t ThreadCount();

// Runs task(0) to task(count - 1) on the current oneTBB arena; a single task runs inline.
// For results that do not depend on the thread count, cut tasks by the data alone and reduce their
// results in order. An exception from a task is thrown again here.
void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> task);

// Runs task(first, last) over pieces of [0, size), each `grain` long but for the last.
void ParallelRanges(size_t size, size_t grain, absl::FunctionRef<void(size_t, size_t)> task);

}  // namespace bellman
