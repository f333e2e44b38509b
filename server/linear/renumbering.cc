#include "server/linear/renumbering.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"

namespace bellman {
namespace {

// Whether most links of a sample of rows join unknowns whose place(unknown) is near.
template <typename Place>
bool IsLocal(const LinearSystem& system, const Place& place) {
  constexpr uint32_t kSampledRows = 256;
  int64_t balance = 0;
  for (uint64_t row = 0; row < system.size(); row += 1 + (system.size() / kSampledRows)) {
    for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
      const int64_t length = std::abs(int64_t{place(system.column[at])} - place(row));
      balance += length <= system.size() / 16 ? 1 : -1;
    }
  }
  return balance >= 0;
}

}  // namespace

// Breadth first, after Cuthill and McKee.
Buffer<uint32_t> LocalOrder(const LinearSystem& system) {
  constexpr uint32_t kUnplaced = std::numeric_limits<uint32_t>::max();
  if (IsLocal(system, [](uint32_t unknown) { return unknown; })) return {};
  Buffer<uint32_t> place(system.size(), kUnplaced);
  Buffer<uint32_t> order;
  order.reserve(system.size());
  const auto meet = [&](uint32_t unknown) {
    if (place[unknown] != kUnplaced) return;
    place[unknown] = static_cast<uint32_t>(order.size());
    order.push_back(unknown);
  };
  for (uint32_t root = 0, head = 0; root < system.size(); ++root) {
    for (meet(root); head < order.size(); ++head) {
      PollCancellation(head);
      const uint32_t row = order[head];
      for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at)
        meet(system.column[at]);
    }
  }
  if (!IsLocal(system, [&](uint32_t unknown) { return place[unknown]; })) return {};
  return order;
}

LinearSystem Renumbered(const LinearSystem& system, const Buffer<uint32_t>& order) {
  Buffer<uint32_t> place(order.size());
  LinearSystem result;
  result.begin.resize(system.begin.size());
  for (uint32_t row = 0; row < order.size(); ++row) {
    place[order[row]] = row;
    result.begin[row + 1] =
        result.begin[row] + system.begin[order[row] + 1] - system.begin[order[row]];
  }
  result.column.resize(system.column.size());
  result.weight.resize(system.weight.size());
  result.leak.resize(system.size());
  ParallelRanges(order.size(), size_t{4} * kBlockStates, [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row) {
      result.leak[row] = system.leak[order[row]];
      uint32_t from = system.begin[order[row]];
      for (uint32_t to = result.begin[row]; to < result.begin[row + 1]; ++to, ++from) {
        result.column[to] = place[system.column[from]];
        result.weight[to] = system.weight[from];
      }
    }
  });
  return result;
}

}  // namespace bellman
