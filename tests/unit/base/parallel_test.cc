// A failure in one task must not cut short the loops that another is running.

#include "server/base/parallel.h"

#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <stdexcept>
#include <thread>

#include "server/base/beside.h"
#include "server/base/pipeline.h"

namespace bellman {
namespace {

class BesideAFailure : public testing::Test {
 protected:
  static constexpr size_t kSteps = 100;

  void Fail() const {
    while (!started_) std::this_thread::yield();
    throw std::runtime_error("failed");
  }

  void RunEachKindOfLoop() {
    started_ = true;
    while (!tbb::is_current_task_group_canceling()) std::this_thread::yield();
    const auto step = [&](size_t) { return ++steps_ > 0; };
    ParallelFor(kSteps, step);
    Pipeline(kSteps, [](size_t) {}, step);
    RunBeside([] {}, kSteps, step);
  }

  void ExpectWholeLoops(absl::FunctionRef<void()> both) {
    const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 2);
    EXPECT_THROW(tbb::task_arena(2).execute(both), std::runtime_error);
    EXPECT_EQ(steps_, 3 * kSteps);
  }

  std::atomic<bool> started_ = false;
  std::atomic<size_t> steps_ = 0;
};

TEST_F(BesideAFailure, InParallelForLoopsRunToTheirEnd) {
  ExpectWholeLoops(
      [&] { ParallelFor(2, [&](size_t task) { task == 0 ? RunEachKindOfLoop() : Fail(); }); });
}

TEST_F(BesideAFailure, InRunBesideLoopsRunToTheirEnd) {
  ExpectWholeLoops([&] { RunBeside([&] { RunEachKindOfLoop(); }, 1, [&](size_t) { Fail(); }); });
}

}  // namespace
}  // namespace bellman
