#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>

namespace bellman {

// How many items Pipeline has under way at once.
size_t PipelineWidth();

// For items 0, 1, ...: prepare(item) on any thread, then use(item), one at a time and in order,
// mostly on the thread that has it in cache. Stops early once `use` returns false.
void Pipeline(size_t count, absl::FunctionRef<void(size_t)> prepare,
              absl::FunctionRef<bool(size_t)> use);

}  // namespace bellman
