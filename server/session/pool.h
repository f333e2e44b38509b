#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>

namespace bellman {

// The threads that all sessions share.
class Pool {
 public:
  // If `yielding`, large work runs at a low priority, so that short calls do not wait for a core.
  Pool(int threads, bool yielding);
  ~Pool();

  // Runs `work` in an arena of at most `threads` threads (0 for all), and waits for it. Work that
  // is not `large` stays on the calling thread. Exceptions pass through.
  void Run(uint32_t threads, bool large, absl::FunctionRef<void()> work) const;

 private:
  struct Limit;

  uint32_t threads_;
  bool yielding_;
  std::unique_ptr<Limit> limit_;
};

}  // namespace bellman
