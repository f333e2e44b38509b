#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "server/graph/choice_set.h"
#include "server/graph/digraph.h"
#include "server/model/mdp.h"

namespace bellman {

// For each state and the end, the other states that can move there.
class Sources {
 public:
  static constexpr uint32_t kUnreached = std::numeric_limits<uint32_t>::max();

  // By the `allowed` choices only, if given.
  Sources(const Mdp& mdp, const ChoiceSet* allowed)
      : end_(mdp.end()), graph_(Reversed(Successors(mdp, allowed))) {}

  // Calls visit(source) at least once for each source of `state`.
  template <typename Visit>
  void ForEach(StateId state, const Visit& visit) const {
    ForEach(state, visit, [](uint32_t /*row*/) { return true; });
  }

  // The fewest moves to `target`, from each state and the end.
  std::vector<uint32_t> MovesTo(const StateSet& target) const;

 private:
  // Passes through a shared row only if enter(its node).
  template <typename Visit, typename Enter>
  void ForEach(StateId state, const Visit& visit, const Enter& enter) const {
    for (const uint32_t node : graph_[state]) {
      if (node < end_) {
        visit(node);
      } else if (enter(node)) {
        for (const StateId source : graph_[node]) visit(source);
      }
    }
  }

  StateId end_;
  Digraph graph_;
};

}  // namespace bellman
