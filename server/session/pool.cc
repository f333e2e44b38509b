#include "server/session/pool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <future>

namespace bellman {
namespace {

// Lowers the priority of each thread that enters an arena. Only a privileged process could raise
// it again, so this is for good.
class Yielder : public tbb::task_scheduler_observer {
 public:
  explicit Yielder(tbb::task_arena& arena) : task_scheduler_observer(arena) { observe(true); }
  ~Yielder() override { observe(false); }

  void on_scheduler_entry(bool /*is_worker*/) override { Yield(); }

  static void Yield() {
    constexpr int kNiceness = 10;
    static const int kPriority = getpriority(PRIO_PROCESS, getpid()) + kNiceness;
    setpriority(PRIO_PROCESS, gettid(), kPriority);
  }
};

}  // namespace

struct Pool::Limit {
  tbb::global_control control;
};

Pool::Pool(int threads, bool yielding)
    : threads_(threads),
      yielding_(yielding),
      limit_(new Limit{{tbb::global_control::max_allowed_parallelism, threads_}}) {}

Pool::~Pool() = default;

void Pool::Run(uint32_t threads, bool large, absl::FunctionRef<void()> work) const {
  if (threads == 0 && !large) {
    work();
    return;
  }
  tbb::task_arena arena(static_cast<int>(threads == 0 ? threads_ : std::min(threads, threads_)));
  if (!large || !yielding_) {
    arena.execute(work);
    return;
  }
  std::async(std::launch::async, [&] {
    Yielder::Yield();
    const Yielder yielder(arena);
    arena.execute(work);
  }).get();
}

}  // namespace bellman
