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
    uint8_t any = 0;
    for (const StateId to : next()) any |= states[to];
    return any != 0;
  }
};

// Calls visit(Move) for each choice of the states [first, last), which are all of one block.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachChoiceInBlock(const Mdp& mdp, StateId first, StateId last,
                                                        const Visit& visit) {
  // Held here, as a visit's stores could otherwise be taken to change them.
  const Block& block = mdp.blocks()[BlockOf(first)];
  const uint32_t* choice_begin = block.moves->choice_begin.data() + InBlock(first);
  const uint32_t* shared_row =
      block.moves->shared_row.empty() ? nullptr : block.moves->shared_row.data();
  const Rows& rows = shared_row == nullptr ? block.moves->rows : *mdp.shared_rows();
  const uint32_t* row_begin = rows.begin.data();
  const StateId* next = rows.next.data();
  const double* probability = rows.probability.data();
  const double* reward = block.rewards->reward.data();
  const auto base = static_cast<uint32_t>(mdp.first_choice(first)) - *choice_begin;
  for (StateId state = first; state < last; ++state) {
    const uint32_t begin = *choice_begin;
    const uint32_t end = *++choice_begin;
    if (state % 16 == 0 || end - begin > 64) PollCancellation();
    for (uint32_t choice = begin; choice < end; ++choice) {
      const uint32_t row = shared_row == nullptr ? choice : shared_row[choice];
      const uint32_t at = row_begin[row];
      visit(Move{state, choice - begin, base + choice, reward[choice],
                 Row{next + at, probability + at, row_begin[row + 1] - at}});
    }
  }
}

// The same for any states [first, last).
template <typename Visit>
void ForEachChoice(const Mdp& mdp, size_t first, size_t last, const Visit& visit) {
  while (first < last) {
    const size_t stop = std::min(last, (first | (kBlockStates - 1)) + 1);
    ForEachChoiceInBlock(mdp, static_cast<StateId>(first), static_cast<StateId>(stop), visit);
    first = stop;
  }
}

// The same for one state.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachChoice(const Mdp& mdp, StateId state,
                                                 const Visit& visit) {
  ForEachChoiceInBlock(mdp, state, state + 1, visit);
}

// The same for the whole model.
template <typename Visit>
void ForEachChoice(const Mdp& mdp, const Visit& visit) {
  ForEachChoice(mdp, 0, mdp.state_count(), visit);
}

// The choices for which keep(Move) holds. It is called from several threads.
template <typename Keep>
ChoiceSet ChoicesWhere(const Mdp& mdp, const Keep& keep) {
  ChoiceSet kept(mdp.choice_count());
  ParallelRanges(mdp.state_count(), size_t{4} * kBlockStates, [&](size_t first, size_t last) {
    ForEachChoice(mdp, first, last, [&keep, flags = kept.data()](const Move& move) {
      flags[move.number] = keep(move) ? 1 : 0;
    });
  });
  return kept;
}

}  // namespace bellman
