#include "server/graph/predecessors.h"

#include "server/graph/for_each_choice.h"

namespace bellman {

Predecessors::Predecessors(const Mdp& mdp, const ChoiceSet& allowed) : owner_(mdp.choice_count()) {
  choices_ = FromEdges(size_t{mdp.end()} + 1, [&](const auto& add) {
    ForEachChoice(mdp, [&](const Move& move) {
      owner_[move.number] = move.state;
      if (allowed[move.number] == 0) return;
      for (const StateId next : move.next()) add(next, move.number);
    });
  });
}

}  // namespace bellman
