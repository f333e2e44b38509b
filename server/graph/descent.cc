#include "server/graph/descent.h"

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <vector>

#include "server/graph/for_each_choice.h"

namespace bellman {
namespace {

struct Slope {
  int32_t choice = kNoChoice;
  double height = kInfinity;  // after the move, on average
};

Slope Steepest(const Mdp& mdp, StateId state, const ChoiceSet& allowed,
               const std::vector<double>& height) {
  Slope steepest;
  // Which choice wins follows no pattern, so nothing here branches on it.
  constexpr std::array kPenalty = {kInfinity, 0.0};
  ForEachChoice(mdp, state, [&](const Move& move) {
    double mean = kPenalty[allowed[move.number]];
    for (uint32_t i = 0; i < move.row.size; ++i) {
      mean += move.row.probability[i] * height[move.row.next[i]];
    }
    const int32_t better = -static_cast<int32_t>(mean < steepest.height);
    steepest.choice += (static_cast<int32_t>(move.choice) - steepest.choice) & better;
    steepest.height = std::min(steepest.height, mean);
  });
  return steepest;
}

}  // namespace

std::optional<ChoiceVector> Descend(const Mdp& mdp, const SureWays& ways) {
  constexpr double kRaisedDrop = 0.2;  // leaves room for a neighbour to rise in turn
  constexpr uint64_t kMostPasses = 12;
  constexpr uint32_t kUnsettled = std::numeric_limits<uint32_t>::max();
  std::vector<double> height(ways.moves.begin(), ways.moves.end());
  ChoiceVector choice(mdp.state_count(), kNoChoice);
  std::vector<uint32_t> taken(mdp.state_count(), kUnsettled);  // by model-wide number
  const auto look = [&](StateId state) {
    const Slope slope = Steepest(mdp, state, ways.choices, height);
    choice[state] = slope.choice;
    taken[state] = static_cast<uint32_t>(mdp.first_choice(state)) + slope.choice;
    return slope.height;
  };
  ParallelRanges(mdp.state_count(), kBlockStates, [&](size_t first, size_t last) {
    for (auto state = static_cast<StateId>(first); state < last; ++state) {
      if (ways.Travels(state) && look(state) + kLeastDrop > height[state])
        taken[state] = kUnsettled;
    }
  });
  std::deque<StateId> waiting;
  uint64_t looks_left = kMostPasses * ways.CountTravellers();
  for (StateId start = 0; start < mdp.state_count(); ++start) {
    if (taken[start] != kUnsettled || !ways.Travels(start)) continue;
    for (waiting.push_back(start); !waiting.empty(); waiting.pop_front()) {
      if (looks_left-- == 0) return std::nullopt;
      const StateId state = waiting.front();
      const double lowest = look(state);
      if (lowest + kLeastDrop <= height[state]) continue;
      height[state] = lowest + kRaisedDrop;
      for (const uint32_t number : ways.predecessors[state]) {
        const StateId source = ways.predecessors.owner(number);
        if (taken[source] != number) continue;
        taken[source] = kUnsettled;
        waiting.push_back(source);
      }
    }
  }
  return choice;
}

}  // namespace bellman
