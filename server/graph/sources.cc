#include "server/graph/sources.h"

#include <utility>

#include "server/base/cancellation.h"

namespace bellman {

std::vector<uint32_t> Sources::MovesTo(const StateSet& target) const {
  std::vector<uint32_t> distance(graph_.size(), kUnreached);
  std::vector<StateId> order;
  order.reserve(target.size());
  for (StateId state = 0; state < target.size(); ++state) {
    if (target[state] == 0) continue;
    distance[state] = 0;
    order.push_back(state);
  }
  for (size_t head = 0; head < order.size(); ++head) {
    PollCancellation(head);
    const uint32_t further = distance[order[head]] + 1;
    const auto reach = [&](StateId source) {
      if (distance[source] != kUnreached) return;
      distance[source] = further;
      order.push_back(source);
    };
    ForEach(order[head], reach,
            [&](uint32_t row) { return std::exchange(distance[row], 0) == kUnreached; });
  }
  distance.resize(target.size());
  return distance;
}

}  // namespace bellman
