#include "server/graph/reachability.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "server/base/parallel.h"
#include "server/graph/digraph.h"
#include "server/graph/fewest_moves.h"
#include "server/graph/for_each_choice.h"

namespace bellman {
namespace {

int32_t NearestChoice(const Mdp& mdp, StateId state, const std::vector<uint32_t>& distance,
                      const ChoiceSet* allowed) {
  int32_t nearest = kNoChoice;
  double least = kInfinity;
  ForEachChoice(mdp, state, [&](const Move& move) {
    if (allowed != nullptr && (*allowed)[move.number] == 0) return;
    double mean = 0;
    uint32_t closest = kUnreached;
    for (uint32_t i = 0; i < move.row.size; ++i) {
      mean += move.row.probability[i] * distance[move.row.next[i]];
      closest = std::min(closest, distance[move.row.next[i]]);
    }
    if (closest < distance[state] && mean < least) {
      least = mean;
      nearest = static_cast<int32_t>(move.choice);
    }
  });
  return nearest;
}

}  // namespace

StateSet TerminalStates(const Mdp& mdp) {
  StateSet terminal(size_t{mdp.end()} + 1, 1);
  auto out = terminal.begin();
  for (const Block& block : mdp.blocks()) {
    const Buffer<uint32_t>& begin = block.moves->choice_begin;
    out = std::transform(begin.begin(), begin.end() - 1, begin.begin() + 1, out, std::equal_to());
  }
  return terminal;
}

bool Attractor::everywhere() const {
  return std::find(states.begin(), states.end() - 1, 0) == states.end() - 1;
}

std::vector<uint32_t> MovesTo(const Mdp& mdp, const StateSet& target, const ChoiceSet* allowed) {
  const Digraph graph = Reversed(Successors(mdp, allowed));
  std::vector<uint8_t> row_seen(graph.size() - mdp.end(), 0);
  return FewestMoves(graph, target, [&](uint32_t node, const auto& reach) {
    if (node < mdp.end()) {
      reach(node);
    } else if (std::exchange(row_seen[node - mdp.end()], 1) == 0) {
      for (const StateId source : graph[node]) reach(source);
    }
  });
}

Attractor Nearer(const Mdp& mdp, const std::vector<uint32_t>& distance, const ChoiceSet* allowed) {
  Attractor attractor{StateSet(distance.size()), ChoiceVector(mdp.state_count(), kNoChoice)};
  std::ranges::transform(distance, attractor.states.begin(),
                         [](uint32_t moves) { return moves != kUnreached; });
  ParallelRanges(mdp.state_count(), kBlockStates, [&](size_t first, size_t last) {
    for (auto state = static_cast<StateId>(first); state < last; ++state) {
      if (distance[state] == 0 || distance[state] == kUnreached) continue;
      attractor.choice[state] = NearestChoice(mdp, state, distance, allowed);
    }
  });
  return attractor;
}

Attractor CanReach(const Mdp& mdp, const StateSet& target, const ChoiceSet* allowed) {
  return Nearer(mdp, MovesTo(mdp, target, allowed), allowed);
}

}  // namespace bellman
