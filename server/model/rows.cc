#include "server/model/rows.h"

#include <algorithm>

namespace bellman {
namespace {

bool IsRun(Row row) {
  StateId mismatch = 0;
  for (uint32_t i = 0; i < row.size; ++i) mismatch |= row.next[i] ^ (row.next[0] + i);
  return mismatch == 0;
}

template <typename T>
void Pad(Buffer<T>& entries) {
  const size_t padded = entries.size() + Rows::kPadding;
  entries.reserve(padded);
  entries.insert(entries.end(), Rows::kPadding, T{});
  if (entries.capacity() > padded + padded / 8) entries.shrink_to_fit();
}

}  // namespace

void Rows::Seal() {
  uint32_t length = 0;
  for (size_t row = 0; row < size(); ++row) length = std::max(length, begin[row + 1] - begin[row]);
  longest = length;
  StateId highest = 0;
  for (const StateId state : next) highest = std::max(highest, state);
  highest_next = highest;
  bool runs = true;
  for (uint32_t row = 0; runs && row < size(); ++row) runs = IsRun((*this)[row]);
  if (runs) {
    run_start.resize(size());
    for (uint32_t row = 0; row < size(); ++row) run_start[row] = next[begin[row]];
  }
  Pad(next);
  Pad(probability);
}

uint64_t Rows::MemoryBytes() const {
  return sizeof(uint32_t) * (begin.capacity() + next.capacity() + run_start.capacity()) +
         sizeof(double) * probability.capacity();
}

}  // namespace bellman
