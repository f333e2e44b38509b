#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"
#include "server/graph/choice_set.h"
#include "server/model/mdp.h"

namespace bellman {

// One choice, as the graph algorithms see it.
struct Move {
  StateId state;
  uint32_t choice;  // within the state
  uint32_t number;  // model-wide
  double reward;
  Row row;

  std::span<const StateId> next() const { return {row.next, row.size}; }
  bool StaysIn(const StateSet& states) const {
    return std::ranges::all_of(next(), [&](StateId to) { return states[to] != 0; });
  }
  bool Touches(const StateSet& states) const {
    return std::ranges::any_of(next(), [&](StateId to) { return states[to] != 0; });
  }
};

// Calls visit(Move) for each choice of `state`.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachChoice(const Mdp& mdp, StateId state,
                                                 const Visit& visit) {
  const Choices choices = mdp.choices(state);
  if (state % 16 == 0 || choices.size() > 64) PollCancellation();
  const auto first = static_cast<uint32_t>(mdp.first_choice(state));
  for (uint32_t choice = 0; choice < choices.size(); ++choice) {
    visit(Move{state, choice, first + choice, choices.reward(choice), choices.row(choice)});
  }
}

// Calls visit(Move) for each choice of the model, in order.
template <typename Visit>
void ForEachChoice(const Mdp& mdp, const Visit& visit) {
  for (StateId state = 0; state < mdp.state_count(); ++state) ForEachChoice(mdp, state, visit);
}

// The choices for which keep(Move) holds. It is called from several threads.
template <typename Keep>
ChoiceSet ChoicesWhere(const Mdp& mdp, const Keep& keep) {
  ChoiceSet kept(mdp.choice_count());
  ParallelRanges(mdp.state_count(), size_t{4} * kBlockStates, [&](size_t first, size_t last) {
    for (auto state = static_cast<StateId>(first); state < last; ++state) {
      ForEachChoice(mdp, state, [&](const Move& move) { kept[move.number] = keep(move) ? 1 : 0; });
    }
  });
  return kept;
}

}  // namespace bellman
