#include "server/graph/components.h"

#include <algorithm>

#include "server/base/cancellation.h"

namespace bellman {
namespace {

// Pearce's one-array form of Tarjan's search. A node's rank is 0 before its visit, then the lowest
// rank it is known to reach, and kFinished once its component is out.
class ComponentSearch {
 public:
  explicit ComponentSearch(const Digraph& graph) : graph_(graph), rank_(graph.size(), 0) {
    path_.reserve(graph.size());
    waiting_.reserve(graph.size());
  }

  // Calls `emit` with each component's nodes.
  template <typename Emit>
  void Run(const Emit& emit) {
    for (uint32_t root = 0; root < graph_.size(); ++root) {
      if (rank_[root] == 0) Enter(root);
      while (!path_.empty()) {
        if (!Descend()) Leave(emit);
      }
    }
  }

 private:
  static constexpr uint32_t kFinished = Components::kNone;

  struct Frame {
    uint64_t edge;
    uint32_t node;
    uint32_t entry_rank;
  };

  void Enter(uint32_t node) {
    PollCancellation(visited_);
    rank_[node] = ++visited_;
    path_.push_back({graph_.begin[node], node, visited_});
  }

  // Follows the deepest node's edges up to the first unvisited node, which it enters.
  bool Descend() {
    Frame& frame = path_.back();
    uint32_t lowest = rank_[frame.node];
    const uint64_t last = graph_.begin[frame.node + 1];
    uint64_t edge = frame.edge;
    for (; edge < last; ++edge) {
      const uint32_t rank = rank_[graph_.target[edge]];
      if (rank == 0) break;
      lowest = std::min(lowest, rank);
    }
    rank_[frame.node] = lowest;
    frame.edge = edge;
    if (edge == last) return false;
    Enter(graph_.target[edge]);
    return true;
  }

  template <typename Emit>
  void Leave(const Emit& emit) {
    const Frame frame = path_.back();
    path_.pop_back();
    PollCancellation(frame.entry_rank);
    waiting_.push_back(frame.node);
    if (rank_[frame.node] != frame.entry_rank) return;
    size_t first = waiting_.size();
    while (first > 0 && rank_[waiting_[first - 1]] >= frame.entry_rank) {
      rank_[waiting_[--first]] = kFinished;
    }
    emit(std::span(waiting_).subspan(first));
    waiting_.resize(first);
  }

  const Digraph& graph_;
  std::vector<uint32_t> rank_;
  std::vector<Frame> path_;
  std::vector<uint32_t> waiting_;
  uint32_t visited_ = 0;
};

}  // namespace

void Components::Add(std::span<const StateId> members) {
  for (const StateId state : members) of[state] = size();
  states.insert(states.end(), members.begin(), members.end());
  begin.push_back(static_cast<uint32_t>(states.size()));
}

Components StrongComponents(const Digraph& graph) {
  Components components;
  components.of.resize(graph.size());
  components.states.reserve(graph.size());
  ComponentSearch(graph).Run([&](std::span<uint32_t> nodes) { components.Add(nodes); });
  return components;
}

Components StrongComponents(const Mdp& mdp) {
  const Digraph graph = Successors(mdp);
  Components components;
  components.of.assign(size_t{mdp.state_count()} + 1, Components::kNone);
  components.states.reserve(mdp.state_count());
  ComponentSearch(graph).Run([&](std::span<uint32_t> nodes) {
    const auto rows = std::ranges::remove_if(nodes, [&](uint32_t n) { return n >= mdp.end(); });
    const std::span states = nodes.first(nodes.size() - rows.size());
    if (!states.empty() && !mdp.terminal(states[0])) components.Add(states);
  });
  return components;
}

bool IsClosed(const Mdp& mdp, const Components& components, uint32_t component) {
  for (const StateId state : components[component]) {
    PollCancellation(state);
    const Choices choices = mdp.choices(state);
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      const Row row = choices.row(choice);
      for (uint32_t i = 0; i < row.size; ++i) {
        if (components.of[row.next[i]] != component) return false;
      }
    }
  }
  return true;
}

}  // namespace bellman
