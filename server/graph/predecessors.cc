#include "server/graph/predecessors.h"

#include <algorithm>

#include "server/graph/for_each_choice.h"

namespace bellman {

Predecessors::Predecessors(const Mdp& mdp, const ChoiceSet& allowed) : owner_(mdp.choice_count()) {
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    std::fill_n(owner_.data() + mdp.first_choice(state), mdp.choices(state).size(), state);
  }
  choices_ = FromEdges(size_t{mdp.end()} + 1, [&](const auto& add) {
    ForEachChoice(mdp, [&](const Move& move) {
      if (allowed[move.number] == 0) return;
      for (const StateId next : move.next()) add(next, move.number);
    });
  });
}

}  // namespace bellman
