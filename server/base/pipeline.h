#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>

namespace bellman {

// For items 0, 1, ...: prepare(item) on any thread, then use(item), one at a time and in order,
// mostly on the thread that has it in cache. Up to ThreadCount() items are under way at once. Stops
// early once `use` returns false.
void Pipeline(size_t count, absl::FunctionRef<void(size_t)> prepare,
              absl::FunctionRef<bool(size_t)> use);

}  // namespace bellman
