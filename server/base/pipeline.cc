#include "server/base/pipeline.h"

#include <oneapi/tbb/parallel_pipeline.h>

#include <atomic>

#include "server/base/cancellation.h"
#include "server/base/own_context.h"
#include "server/base/parallel.h"

namespace bellman {

void Pipeline(size_t count, absl::FunctionRef<void(size_t)> prepare,
              absl::FunctionRef<bool(size_t)> use) {
  if (count == 1) {
    prepare(0);
    use(0);
    return;
  }
  const Control* control = CancellationScope::Current();
  size_t next = 0;
  std::atomic<bool> going = true;
  const auto issue = [&](tbb::flow_control& flow) {
    if (next == count || !going) flow.stop();
    return next++;
  };
  const auto prepare_item = [&](size_t item) {
    const CancellationScope scope(control);
    prepare(item);
    return item;
  };
  const auto use_item = [&](size_t item) {
    const CancellationScope scope(control);
    PollCancellation();
    going = going && use(item);
  };
  using Mode = tbb::filter_mode;
  const auto stages = tbb::make_filter<void, size_t>(Mode::serial_in_order, issue) &
                      tbb::make_filter<size_t, size_t>(Mode::parallel, prepare_item) &
                      tbb::make_filter<size_t, void>(Mode::serial_in_order, use_item);
  OwnContext own;
  tbb::task_group_context& context = own;  // a derived type would be taken for one more stage
  tbb::parallel_pipeline(ThreadCount(), stages, context);
}

}  // namespace bellman
