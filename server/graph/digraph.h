#pragma once

#include <cstdint>
#include <numeric>
#include <span>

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

// The graph of the edges that for_each(add) gives, in any order, by add(from, to). It is called
// twice.
template <typename ForEach>
Digraph FromEdges(size_t nodes, const ForEach& for_each) {
  Digraph graph;
  graph.begin.assign(nodes + 1, 0);
  uint64_t* begin = graph.begin.data();
  for_each([begin](uint32_t from, uint32_t /*to*/) { ++begin[from]; });
  std::inclusive_scan(begin, begin + nodes + 1, begin);
  graph.target.resize(begin[nodes]);
  uint32_t* target = graph.target.data();
  // The first few edges may write all over this, and meet every page fault between two polls.
  ParallelRanges(begin[nodes], size_t{1} << 19, [&](size_t first, size_t last) {
    for (size_t at = first; at < last; at += 1024) target[at] = 0;
  });
  for_each([begin, target](uint32_t from, uint32_t to) { target[--begin[from]] = to; });
  return graph;
}

}  // namespace bellman
