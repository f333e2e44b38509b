#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <utility>

#include "server/model/input.h"

namespace bellman {

// The memory that a build or an edit holds, set against what it has been granted.
class Allowance {
 public:
  explicit Allowance(ReserveMemory reserve) : reserve_(std::move(reserve)) {}

  // Makes sure of room for `bytes` beyond what is held.
  absl::Status Expect(uint64_t bytes);

  void Hold(uint64_t bytes) { held_ += bytes; }
  void Release(uint64_t bytes) { held_ -= bytes; }
  // Expects, then holds.
  absl::Status Take(uint64_t bytes);

 private:
  ReserveMemory reserve_;
  uint64_t held_ = 0;
  uint64_t granted_ = 0;
};

}  // namespace bellman
