#pragma once

#include <cstdint>
#include <span>

#include "server/base/buffer.h"

namespace bellman {

using StateId = uint32_t;

// One distribution over next states. Entries come in any order, and a state may come twice.
struct Row {
  const StateId* next;
  const double* probability;
  uint32_t size;
};

// Distributions in compressed rows. Every row has an entry, every probability is positive, and
// each row sums to 1 to within the rounding of its own sum.
struct Rows {
  // Vector loads may read this many entries past the last row.
  static constexpr uint32_t kPadding = 16;

  Buffer<uint32_t> begin = Buffer<uint32_t>(1, 0);  // row r is [begin[r], begin[r + 1])
  Buffer<StateId> next;
  Buffer<double> probability;

  // Set by Seal().
  uint32_t longest = 0;
  StateId highest_next = 0;
  Buffer<StateId> run_start;  // each row's first state, if all rows are runs of consecutive states

  uint32_t size() const { return static_cast<uint32_t>(begin.size() - 1); }
  uint32_t entry_count() const { return begin.back(); }
  Row operator[](uint32_t row) const {
    return {next.data() + begin[row], probability.data() + begin[row], begin[row + 1] - begin[row]};
  }

  void Add(StateId state, double chance) {
    next.push_back(state);
    probability.push_back(chance);
  }
  void Add(Row row) {
    next.insert(next.end(), row.next, row.next + row.size);
    probability.insert(probability.end(), row.probability, row.probability + row.size);
  }
  void EndRow() { begin.push_back(static_cast<uint32_t>(next.size())); }

  // Pads the arrays and notes the rows' shape. Call it once, after the last row; to spare a copy,
  // reserve kPadding more entries than the rows need.
  void Seal();

  uint64_t MemoryBytes() const;
};

}  // namespace bellman
