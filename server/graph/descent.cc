#include "server/graph/descent.h"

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
  constexpr double kRaisedDrop = 0.4;  // leaves room for a neighbour to rise in turn
  constexpr uint64_t kMostPasses = 12;
  const Sources sources(mdp, &allowed);
  const Sources::Layers layers = sources.SearchFrom(target);
  std::vector<double> height(layers.distance.begin(), layers.distance.end());
  ChoiceVector choice(mdp.state_count(), kNoChoice);
  StateSet descending(target.size(), 0);  // the states that are not waiting
  std::deque<StateId> waiting(layers.order.begin(), layers.order.end());
  for (uint64_t looks = 0; !waiting.empty(); waiting.pop_front()) {
    const StateId state = waiting.front();
    if (target[state] != 0) continue;
    if (++looks > kMostPasses * layers.order.size()) return std::nullopt;
    const Slope slope = Steepest(mdp, state, allowed, height);
    choice[state] = slope.choice;
    descending[state] = 1;
    if (slope.height + kLeastDrop <= height[state]) continue;
    height[state] = slope.height + kRaisedDrop;
    const auto look_again = [&](StateId source) {
      if (std::exchange(descending[source], 0) != 0) waiting.push_back(source);
    };
    look_again(state);  // it may loop to itself
    sources.ForEach(state, look_again);
  }
  return choice;
}

}  // namespace bellman
