#pragma once

#include <oneapi/tbb/task_group.h>

namespace bellman {

// For every use of oneTBB. In its default context, an exception in one task makes the loops nested
// in other tasks stop short and return as if they were done.
struct OwnContext : tbb::task_group_context {
  OwnContext() : task_group_context(isolated) {}
};

}  // namespace bellman
