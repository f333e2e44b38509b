#include "server/graph/descent.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "server/graph/for_each_choice.h"
#include "server/graph/sources.h"

namespace bellman {
namespace {

struct Slope {
  int32_t choice = kNoChoice;
  double height = kInfinity;  // after the move, on average
};

Slope Steepest(const Mdp& mdp, StateId state, const ChoiceSet& allowed,
               const std::vector<double>& height) {
  Slope steepest;
  ForEachChoice(mdp, state, [&](const Move& move) {
    if (allowed[move.number] == 0) return;
    double mean = 0;
    for (uint32_t i = 0; i < move.row.size; ++i) {
      mean += move.row.probability[i] * height[move.row.next[i]];
    }
    if (mean < steepest.height) steepest = {static_cast<int32_t>(move.choice), mean};
  });
  return steepest;
}

}  // namespace

std::optional<ChoiceVector> Descend(const Mdp& mdp, const ChoiceSet& allowed,
                                    const StateSet& target) {
  constexpr double kRaisedDrop = 0.2;  // leaves room for a neighbour to rise in turn
  constexpr uint64_t kMostPasses = 12;
  const Sources sources(mdp, &allowed);
  const std::vector<uint32_t> distance = sources.MovesTo(target);
  std::vector<double> height(distance.begin(), distance.end());
  ChoiceVector choice(mdp.state_count(), kNoChoice);
  const auto look = [&](StateId state) {
    const Slope slope = Steepest(mdp, state, allowed, height);
    choice[state] = slope.choice;
    return slope.height;
  };
  StateSet settled = target;
  ParallelRanges(mdp.state_count(), kBlockStates, [&](size_t first, size_t last) {
    for (auto state = static_cast<StateId>(first); state < last; ++state) {
      if (target[state] == 0 && look(state) + kLeastDrop <= height[state]) settled[state] = 1;
    }
  });
  std::deque<StateId> waiting;
  const auto look_again = [&](StateId state) {
    if (std::exchange(settled[state], 0) != 0) waiting.push_back(state);
  };
  uint64_t looks_left = kMostPasses * std::ranges::count(target, 0);
  for (StateId start = 0; start < mdp.state_count(); ++start) {
    if (settled[start] != 0) continue;
    for (waiting.push_back(start); !waiting.empty(); waiting.pop_front()) {
      if (looks_left-- == 0) return std::nullopt;
      const StateId state = waiting.front();
      const double lowest = look(state);
      settled[state] = 1;
      if (lowest + kLeastDrop <= height[state]) continue;
      height[state] = lowest + kRaisedDrop;
      look_again(state);  // it may loop to itself
      sources.ForEach(state, look_again);
    }
  }
  return choice;
}

}  // namespace bellman
