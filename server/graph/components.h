#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "server/graph/digraph.h"
#include "server/model/mdp.h"

namespace bellman {

// Disjoint sets of states, or of a graph's nodes.
struct Components {
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

  std::vector<uint32_t> begin = {0};  // component c is states [begin[c], begin[c + 1])
  std::vector<StateId> states;
  std::vector<uint32_t> of;  // each state's component, or kNone

  uint32_t size() const { return static_cast<uint32_t>(begin.size() - 1); }
  std::span<const StateId> operator[](uint32_t component) const {
    return {states.data() + begin[component], states.data() + begin[component + 1]};
  }
  // Adds a component. `of` must already have an entry for each member.
  void Add(std::span<const StateId> members);
};

// The strongly connected components, each after those it enters. Within one, a node tends to come
// after its successors. Takes linear time and no recursion.
Components StrongComponents(const Digraph& graph);

// The same for a model's non-terminal states. `of` also has an entry, kNone, for the end.
Components StrongComponents(const Mdp& mdp);

// Whether no choice of the component's states leads out of it.
bool IsClosed(const Mdp& mdp, const Components& components, uint32_t component);

}  // namespace bellman
