#include "server/solve/goal_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"

namespace bellman {
namespace {

struct Edge {
  StateId other;
  float cost;
};

// A block's edges, and for each of its states the value of trying to leave the region from there.
struct BlockEdges {
  Buffer<uint32_t> begin = Buffer<uint32_t>(1, 0);
  Buffer<Edge> edges;
  std::vector<std::pair<double, StateId>> exits;
  double least_costs = 0;  // the sum of each state's
  uint32_t states = 0;
};

class EdgeFinder {
 public:
  EdgeFinder(const Problem& problem, const StateSet& region, const Values& values,
             double least_cost)
      : problem_(problem), region_(region), values_(values), least_cost_(least_cost) {}

  BlockEdges Find(StateId first, StateId last) && {
    for (StateId state = first; state < last; ++state) {
      if (region_[state] != 0) AddState(state);
      found_.begin.push_back(static_cast<uint32_t>(found_.edges.size()));
    }
    found_.edges.shrink_to_fit();
    return std::move(found_);
  }

 private:
  void AddState(StateId state) {
    const Choices choices = problem_.mdp.choices(state);
    double best_exit = -kInfinity;
    float least = std::numeric_limits<float>::max();
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      const Row row = choices.row(choice);
      const double reward = problem_.sign * choices.reward(choice);
      const auto cost = static_cast<float>(std::max(-reward, least_cost_));
      least = std::min(least, cost);
      double leaving = 0;
      double paid = reward;
      for (uint32_t i = 0; i < row.size; ++i) {
        if (region_[row.next[i]] == 0) {
          leaving += row.probability[i];
          paid += row.probability[i] * values_[row.next[i]];
        } else if (row.next[i] != state) {
          AddEdge(row.next[i], cost / static_cast<float>(row.probability[i]));
        }
      }
      if (leaving > 0) best_exit = std::max(best_exit, paid / leaving);
    }
    found_.least_costs += least;
    ++found_.states;
    if (best_exit > -kInfinity) found_.exits.emplace_back(best_exit, state);
  }

  // Merges most repeats of an edge within a state; one that slips through costs only time.
  void AddEdge(StateId next, float cost) {
    uint32_t& at = recent_[(next * 0x9E3779B1U) >> 24];
    if (at >= found_.begin.back() && at < found_.edges.size() && found_.edges[at].other == next) {
      found_.edges[at].cost = std::min(found_.edges[at].cost, cost);
    } else {
      at = static_cast<uint32_t>(found_.edges.size());
      found_.edges.push_back({next, cost});
    }
  }

  const Problem& problem_;
  const StateSet& region_;
  const Values& values_;
  double least_cost_;
  BlockEdges found_;
  std::array<uint32_t, 256> recent_ = {};
};

// For each state, the edges that lead to it.
struct IncomingEdges {
  Buffer<uint64_t> begin;
  Buffer<Edge> edges;
};

IncomingEdges Reverse(const std::vector<BlockEdges>& blocks, StateId states) {
  IncomingEdges incoming{Buffer<uint64_t>(size_t{states} + 1, 0), {}};
  for (const BlockEdges& block : blocks) {
    PollCancellation();
    for (const Edge& edge : block.edges) ++incoming.begin[edge.other];
  }
  std::inclusive_scan(incoming.begin.begin(), incoming.begin.end(), incoming.begin.begin());
  incoming.edges.resize(incoming.begin.back());
  StateId state = 0;
  for (const BlockEdges& block : blocks) {
    PollCancellation();
    for (size_t i = 0; i + 1 < block.begin.size(); ++i, ++state) {
      for (uint32_t at = block.begin[i]; at < block.begin[i + 1]; ++at) {
        incoming.edges[--incoming.begin[block.edges[at].other]] = {state, block.edges[at].cost};
      }
    }
  }
  return incoming;
}

// A priority queue for keys that never fall below the last one taken (Ahuja and others). Equal
// keys leave in the order they came, so that ties spread evenly.
class RadixQueue {
 public:
  struct Entry {
    float key;  // not negative, so its bits order as it does
    StateId state;
  };

  bool empty() const { return size_ == 0; }
  void Push(Entry entry) {
    Place(entry);
    ++size_;
  }
  Entry Pop() {
    if (taken_ == buckets_[0].size()) Refill();
    --size_;
    return buckets_[0][taken_++];
  }

 private:
  void Place(Entry entry) {
    buckets_[std::bit_width(std::bit_cast<uint32_t>(entry.key) ^ last_)].push_back(entry);
  }
  void Refill() {
    buckets_[0].clear();
    taken_ = 0;
    auto& lowest = *std::ranges::find_if_not(buckets_, &std::vector<Entry>::empty);
    last_ = std::bit_cast<uint32_t>(std::ranges::min(lowest, {}, &Entry::key).key);
    for (const Entry entry : lowest) Place(entry);
    lowest.clear();
  }

  std::array<std::vector<Entry>, 33> buckets_;
  uint32_t last_ = 0;
  size_t taken_ = 0;
  size_t size_ = 0;
};

// Turns values into the undiscounted costs that the search adds up.
class ExitScale {
 public:
  ExitScale(const std::vector<BlockEdges>& blocks, double discount) : discount_(discount) {
    double states = 0;
    for (const BlockEdges& block : blocks) {
      for (const auto& [value, state] : block.exits) best_ = std::max(best_, value);
      move_cost_ += block.least_costs;
      states += block.states;
    }
    move_cost_ /= std::max(states, 1.0);
    if (discount < 1) staying_ = -move_cost_ / (1 - discount);
  }

  // How far from the best exit a state must be to prefer one of this value next to it. With a
  // discount, an exit that is worse than staying for ever is never preferred.
  double Handicap(double value) const {
    if (discount_ == 1 || best_ <= staying_) return best_ - value;
    if (value <= staying_) return kInfinity;
    return move_cost_ *
           std::abs(std::log((value - staying_) / (best_ - staying_)) / std::log(discount_));
  }

  // A value well below that of a state this far away.
  double Floor(double distance) const {
    return std::min(best_, 0.0) + std::max(-4 * distance, 2 * staying_);
  }

 private:
  double discount_;
  double best_ = -kInfinity;
  double move_cost_ = 0;
  double staying_ = -kInfinity;
};

}  // namespace

GoalOrder OrderFromExits(const Problem& problem, const StateSet& region, const Values& values) {
  const Mdp& mdp = problem.mdp;
  // Free moves still count a little, so that they are ordered by their number.
  const double least_cost = std::clamp(1e-9 * RewardScale(mdp), 1e-30, 1e-3);
  std::vector<BlockEdges> blocks(mdp.blocks().size());
  ParallelRanges(mdp.state_count(), kBlockStates, [&](size_t first, size_t last) {
    blocks[first / kBlockStates] =
        EdgeFinder(problem, region, values, least_cost)
            .Find(static_cast<StateId>(first), static_cast<StateId>(last));
  });
  const IncomingEdges incoming = Reverse(blocks, mdp.state_count());
  for (BlockEdges& block : blocks) block.edges = Buffer<Edge>();

  const ExitScale scale(blocks, problem.discount);
  constexpr float kFar = std::numeric_limits<float>::max();
  std::vector<float> distance(mdp.state_count(), std::numeric_limits<float>::infinity());
  RadixQueue queue;
  const auto offer = [&](StateId state, float length) {
    length = std::min(length, kFar);
    if (length < distance[state]) queue.Push({distance[state] = length, state});
  };
  for (const BlockEdges& block : blocks) {
    for (const auto& [value, state] : block.exits)
      offer(state, static_cast<float>(std::min<double>(scale.Handicap(value), kFar)));
  }
  GoalOrder order;
  order.states.reserve(mdp.state_count());
  float farthest = 0;
  while (!queue.empty()) {
    const auto [length, state] = queue.Pop();
    if (length > distance[state]) continue;
    PollCancellation(order.states.size());
    order.states.push_back(state);
    farthest = length;
    for (uint64_t at = incoming.begin[state]; at < incoming.begin[state + 1]; ++at) {
      offer(incoming.edges[at].other, length + incoming.edges[at].cost);
    }
  }
  order.floor = order.states.empty() ? 0 : scale.Floor(farthest);
  return order;
}

}  // namespace bellman
