#pragma once

#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <vector>

#include "server/base/buffer.h"
#include "server/model/allowance.h"
#include "server/model/faults.h"
#include "server/model/input.h"

namespace bellman {

// Collects outcomes that come in any order, and gives them back as compressed rows, in linear
// time. They wait in a bucket for each block, which is freed once it has been passed on.
class TableGrouper {
 public:
  // Neighbouring outcomes of one choice, on consecutive lines.
  struct Run {
    uint16_t state_in_block;
    uint16_t size;
    uint32_t action;
    uint32_t first_line;
  };
  struct Bucket {
    Buffer<Run> runs;
    Buffer<StateId> next;
    Buffer<double> probability;
    // These two stop short where the rest is 0.
    Buffer<double> reward;
    std::vector<bool> terminated;

    uint64_t MemoryBytes() const;
  };

  explicit TableGrouper(Allowance& allowance) : allowance_(allowance) {}

  absl::Status Add(const TableChunk& chunk);

  // Whether each of the first `state_count` states has outcomes.
  std::vector<bool> ActingStates(StateId state_count) const;
  // Calls `visit(next state, line)` for each outcome, in no particular order.
  void ForEachArrival(absl::FunctionRef<void(StateId, uint32_t)> visit) const;

  // Passes everything to `sink`, and reports the outcomes of states out of range. Call it once.
  absl::Status Drain(StateId state_count, Faults& faults,
                     absl::FunctionRef<absl::Status(const ChoiceChunk&)> sink);

 private:
  absl::Status Append(Bucket& bucket, const TableChunk& chunk, size_t first, size_t last);

  Allowance& allowance_;
  absl::node_hash_map<uint32_t, Bucket> buckets_;  // by block
  uint64_t outcome_count_ = 0;
};

}  // namespace bellman
