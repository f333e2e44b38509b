#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "server/base/buffer.h"
#include "server/base/parallel.h"
#include "server/graph/choice_set.h"
#include "server/model/mdp.h"

namespace bellman {

// A directed graph in compressed rows.
struct Digraph {
  Buffer<uint64_t> begin = Buffer<uint64_t>(1, 0);
  Buffer<uint32_t> target;

  uint32_t size() const { return static_cast<uint32_t>(begin.size() - 1); }
  std::span<const uint32_t> operator[](uint32_t node) const {
    return {target.data() + begin[node], target.data() + begin[node + 1]};
  }
  void EndNode() { begin.push_back(target.size()); }
};

// Where each state can move by the `allowed` choices (all, if null), with few repeats and
// self-loops. Nodes after the end stand for the model's shared rows, so that each is walked once.
Digraph Successors(const Mdp& mdp, const ChoiceSet* allowed = nullptr);

Digraph Reversed(const Digraph& graph);

// For FromEdges: turns each part's count of each node's edges into where they are to end.
Digraph RoomForEdges(std::vector<Buffer<uint64_t>>& counts);

// The graph of the edges that for_each(first, last, add) gives for the items [first, last), by
// add(from, to). It is called twice for each item, from several threads, and how the items are
// shared out does not change the graph.
template <typename ForEach>
Digraph FromEdges(size_t nodes, size_t items, uint64_t likely_edges, const ForEach& for_each) {
  constexpr uint64_t kLeastEdges = 30'000;
  constexpr uint64_t kMostParts = 4;  // each has a count for every node
  const auto parts = std::min<size_t>(
      {1 + (likely_edges / std::max<uint64_t>(2 * nodes, kLeastEdges)), ThreadCount(), kMostParts});
  std::vector<Buffer<uint64_t>> cursors(parts);
  const auto for_part = [&](size_t part, const auto& add) {  // backwards, as the edges are placed
    for_each(items * (parts - part - 1) / parts, items * (parts - part) / parts, add);
  };
  ParallelFor(parts, [&](size_t part) {
    cursors[part].assign(nodes + 1, 0);
    for_part(part, [count = cursors[part].data()](uint32_t from, uint32_t) { ++count[from]; });
  });
  Digraph graph = RoomForEdges(cursors);
  ParallelFor(parts, [&](size_t part) {
    for_part(part, [cursor = cursors[part].data(), target = graph.target.data()](
                       uint32_t from, uint32_t to) { target[--cursor[from]] = to; });
  });
  graph.begin = std::move(cursors.front());
  return graph;
}

}  // namespace bellman
