#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>

namespace bellman {

// Runs `own` on the calling thread while others start on ParallelFor(count, task), and returns when
// both are done. For serial work whose next input can be prepared meanwhile.
void RunBeside(absl::FunctionRef<void()> own, size_t count, absl::FunctionRef<void(size_t)> task);

}  // namespace bellman
