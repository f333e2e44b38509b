#include "server/graph/predecessors.h"

#include "server/graph/for_each_choice.h"

namespace bellman {

Predecessors::Predecessors(const Mdp& mdp, const ChoiceSet& allowed) : owner_(mdp.choice_count()) {
  const auto for_each = [&](size_t first, size_t last, const auto& add) {
    ForEachChoice(mdp, first, last, [&](const Move& move) {
      owner_[move.number] = move.state;
      if (allowed[move.number] == 0) return;
      for (const StateId next : move.next()) add(next, move.number);
    });
  };
  choices_ = FromEdges(size_t{mdp.end()} + 1, mdp.state_count(),
                       mdp.entry_count() + mdp.choice_count(), for_each);
}

}  // namespace bellman
