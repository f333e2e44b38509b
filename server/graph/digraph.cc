#include "server/graph/digraph.h"

#include <algorithm>
#include <array>
#include <vector>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"

namespace bellman {
namespace {

// Appends a node's targets, dropping most repeats. The choices of a state mostly share their next
// states, and a repeat that slips through costs only time.
class TargetWriter {
 public:
  TargetWriter(Digraph& graph, size_t most_targets) : graph_(graph) {
    graph_.target.resize(most_targets + 1);
  }

  // A node's own number is dropped like a repeat.
  void Add(uint32_t node, std::span<const uint32_t> targets) {
    uint32_t* out = graph_.target.data() + size_;
    for (const uint32_t target : targets) {
      const uint64_t edge = (uint64_t{node} << 32) | target;
      uint64_t& recent = recent_[(target * 0x9E3779B1U) >> 24];
      *out = target;
      out += static_cast<size_t>(recent != edge) & static_cast<size_t>(target != node);
      recent = edge;
    }
    size_ = out - graph_.target.data();
  }
  void AddOne(uint32_t target) { graph_.target[size_++] = target; }
  void EndNode() { graph_.begin.push_back(size_); }
  void Finish() {
    graph_.target = Buffer<uint32_t>(graph_.target.data(), graph_.target.data() + size_);
  }

 private:
  Digraph& graph_;
  std::array<uint64_t, 256> recent_ = {};
  size_t size_ = 0;
};

Digraph BlockSuccessors(const Mdp& mdp, size_t block, const ChoiceSet* allowed) {
  const BlockMoves& moves = *mdp.blocks()[block].moves;
  const auto first_state = static_cast<StateId>(block * kBlockStates);
  const uint8_t* keep =
      allowed == nullptr ? nullptr : allowed->data() + mdp.first_choice(first_state);
  const Rows& rows = moves.rows;
  Digraph graph;
  graph.begin.reserve(moves.choice_begin.size());
  TargetWriter writer(graph, size_t{rows.entry_count()} + moves.shared_row.size());
  for (uint32_t i = 0; i < moves.state_count(); ++i) {
    const uint32_t last = moves.choice_begin[i + 1];
    for (uint32_t choice = moves.choice_begin[i]; choice < last; ++choice) {
      if (keep != nullptr && keep[choice] == 0) continue;
      if (!moves.shared_row.empty()) {
        writer.AddOne(mdp.end() + 1 + moves.shared_row[choice]);
        continue;
      }
      const StateId* first_next = rows.next.data() + rows.begin[choice];
      if (keep == nullptr) choice = last - 1;  // the state's rows are one stretch
      writer.Add(first_state + i, {first_next, rows.next.data() + rows.begin[choice + 1]});
    }
    writer.EndNode();
  }
  writer.Finish();
  return graph;
}

// The end, and then the shared rows.
Digraph OtherSuccessors(const Mdp& mdp) {
  Digraph graph;
  graph.EndNode();
  if (!mdp.shared_rows()) return graph;
  const Rows& rows = *mdp.shared_rows();
  TargetWriter writer(graph, rows.entry_count());
  for (uint32_t row = 0; row < rows.size(); ++row) {
    writer.Add(mdp.end() + 1 + row, {rows[row].next, rows[row].size});
    writer.EndNode();
  }
  writer.Finish();
  return graph;
}

Digraph Concatenated(const std::vector<Digraph>& parts) {
  std::vector<uint64_t> first_node = {0};
  std::vector<uint64_t> first_edge = {0};
  for (const Digraph& part : parts) {
    first_node.push_back(first_node.back() + part.size());
    first_edge.push_back(first_edge.back() + part.target.size());
  }
  Digraph graph;
  graph.begin.resize(first_node.back() + 1);
  graph.target.resize(first_edge.back());
  ParallelRanges(parts.size(), 4, [&](size_t first, size_t last) {
    for (size_t p = first; p < last; ++p) {
      std::ranges::copy(parts[p].target, graph.target.data() + first_edge[p]);
      for (uint32_t node = 1; node <= parts[p].size(); ++node) {
        graph.begin[first_node[p] + node] = first_edge[p] + parts[p].begin[node];
      }
    }
  });
  return graph;
}

}  // namespace

Digraph Successors(const Mdp& mdp, const ChoiceSet* allowed) {
  std::vector<Digraph> parts(mdp.blocks().size());
  ParallelFor(parts.size(),
              [&](size_t block) { parts[block] = BlockSuccessors(mdp, block, allowed); });
  parts.push_back(OtherSuccessors(mdp));
  return Concatenated(parts);
}

Digraph RoomForEdges(std::vector<Buffer<uint64_t>>& counts) {
  uint64_t edges = 0;
  for (size_t node = 0; node < counts.front().size(); ++node) {
    for (Buffer<uint64_t>& count : counts) count[node] = edges += count[node];
  }
  Digraph graph;
  graph.target.resize(edges);
  // The first few edges may write all over this, and meet every page fault between two polls.
  ParallelRanges(edges, size_t{1} << 19, [&](size_t first, size_t last) {
    for (size_t at = first; at < last; at += 1024) graph.target[at] = 0;
  });
  return graph;
}

Digraph Reversed(const Digraph& graph) {
  const auto for_each = [&](size_t first, size_t last, const auto& add) {
    for (auto node = static_cast<uint32_t>(first); node < last; ++node) {
      PollCancellation(node);
      for (const uint32_t target : graph[node]) add(target, node);
    }
  };
  return FromEdges(graph.size(), graph.size(), graph.target.size(), for_each);
}

}  // namespace bellman
