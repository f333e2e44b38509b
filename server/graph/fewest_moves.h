#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "server/base/buffer.h"
#include "server/base/cancellation.h"
#include "server/graph/choice_set.h"
#include "server/graph/digraph.h"
#include "server/model/rows.h"

namespace bellman {

inline constexpr uint32_t kUnreached = std::numeric_limits<uint32_t>::max();

// The fewest moves to `target`, from each state and the end, by a breadth-first search of a
// backward `graph`. follow(edge, reach) calls reach(source, usable) for the states that an edge
// stands for.
template <typename Follow>
std::vector<uint32_t> FewestMoves(const Digraph& graph, const StateSet& target,
                                  const Follow& follow) {
  constexpr size_t kAhead = 8;
  std::vector<uint32_t> moves(target.size(), kUnreached);
  Buffer<StateId> order(target.size());
  size_t size = 0;
  for (StateId state = 0; state < target.size(); ++state) {
    if (target[state] == 0) continue;
    moves[state] = 0;
    order[size++] = state;
  }
  for (size_t head = 0; head < size; ++head) {
    PollCancellation(head);
    if (head + (2 * kAhead) < size) {
      __builtin_prefetch(&graph.begin[order[head + (2 * kAhead)]]);
      const std::span<const uint32_t> coming = graph[order[head + kAhead]];
      __builtin_prefetch(coming.data());
      __builtin_prefetch(coming.data() + coming.size());
    }
    const uint32_t further = moves[order[head]] + 1;
    const auto reach = [&](StateId source, const uint8_t& usable = 1) {
      if (moves[source] != kUnreached || usable == 0) return;
      moves[source] = further;
      order[size++] = source;
    };
    for (const uint32_t edge : graph[order[head]]) follow(edge, reach);
  }
  return moves;
}

}  // namespace bellman
