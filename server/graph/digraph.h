#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>

#include "server/base/buffer.h"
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

// Where each state can move, without self-loops or the end. Nodes from state_count() on stand for
// the model's shared rows, so that each of those is walked once.
Digraph Successors(const Mdp& mdp);

}  // namespace bellman
