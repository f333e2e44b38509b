#include "server/base/beside.h"

#include <oneapi/tbb/task_group.h>

#include "server/base/cancellation.h"
#include "server/base/own_context.h"
#include "server/base/parallel.h"

namespace bellman {

void RunBeside(absl::FunctionRef<void()> own, size_t count, absl::FunctionRef<void(size_t)> task) {
  if (count == 0) return own();
  const Control* control = CancellationScope::Current();
  OwnContext context;
  tbb::task_group group(context);
  group.run([&] {
    const CancellationScope scope(control);
    ParallelFor(count, task);
  });
  group.run_and_wait(own);
}

}  // namespace bellman
