#include "server/solve/plateaus.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "server/graph/for_each_choice.h"
#include "server/graph/quotient.h"
#include "server/linear/vectors.h"
#include "server/model/mdp_writer.h"
#include "server/solve/steering.h"
#include "server/solve/total_proof.h"

namespace bellman {
namespace {

// The states that tied choices link, by union and find.
Components LinkedSets(const Mdp& mdp, const ChoiceSet& tied) {
  std::vector<StateId> parent(mdp.state_count());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](StateId state) {
    while (parent[state] != state) state = parent[state] = parent[parent[state]];
    return state;
  };
  ForEachChoice(mdp, [&](const Move& move) {
    if (tied[move.number] == 0) return;
    for (const StateId next : move.next()) parent[root(next)] = root(move.state);
  });
  std::vector<StateId> ring(parent.size());  // each set's members, in a cycle
  std::iota(ring.begin(), ring.end(), 0);
  for (StateId state = 0; state < ring.size(); ++state) std::swap(ring[state], ring[root(state)]);
  Components sets;
  sets.of.assign(size_t{mdp.end()} + 1, Components::kNone);
  std::vector<StateId> members;
  for (StateId state = 0; state < ring.size(); ++state) {
    if (ring[state] == state || sets.of[state] != Components::kNone) continue;
    members.assign(1, state);
    while (ring[members.back()] != state) members.push_back(ring[members.back()]);
    sets.Add(members);
  }
  return sets;
}

// Values that the policy of the problem with a toll on each move is proved to earn.
std::optional<Answer> WithToll(const Problem& problem, double toll, Run& run) {
  const auto write = [&](StateId state, double* rewards) {
    const Choices choices = problem.mdp.choices(state);
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      rewards[choice] = choices.reward(choice) - (problem.sign * toll);
    }
  };
  Iterate tolled({WithRewards(problem.mdp, write, problem.mdp.terminal_values()), 1, problem.sign});
  Method(Method::Kind::kAutomatic).Improve(tolled, toll / 2, run);
  tolled.Greedy();
  if (!IsBelowPolicy(problem, tolled.choice(), tolled.values())) return std::nullopt;
  return Answer{tolled.values(), tolled.choice()};
}

}  // namespace

Plateaus::Plateaus(const Problem& problem, const Values& values, double tolerance)
    : problem_(problem), values_(values), tolerance_(tolerance) {
  const Mdp& mdp = problem.mdp;
  if (mdp.lowest_reward() > 0 || mdp.highest_reward() < 0) return;
  const double level = tolerance / 1000;
  plateaus_.inside = ChoicesWhere(mdp, [&](const Move& move) {
    return move.reward == 0 && std::ranges::all_of(move.next(), [&](StateId next) {
             return std::abs(values[next] - values[move.state]) <= level && !mdp.terminal(next);
           });
  });
  tied_choices_ = std::ranges::count(plateaus_.inside, 1);
  if (tied_choices_ > 0) plateaus_.sets = LinkedSets(mdp, plateaus_.inside);
}

Answer Plateaus::Prove(Run& run) const {
  constexpr double kLongEpisode = 1e4;
  const double least_toll = 8 * BackupRounding(problem_, LargestMagnitude(values_));
  Run aside = run.Aside();
  const Quotient quotient = Collapse(problem_.mdp, plateaus_, {}, true);
  Iterate relaxed({quotient.mdp, 1, problem_.sign});
  Method(Method::Kind::kAutomatic).Improve(relaxed, tolerance_ / kLongEpisode / 100, aside);
  const double slack = TotalProof().Prove(relaxed, true, aside).error;
  const Values upper = LiftValues(quotient, relaxed.values());

  Answer best;
  double toll = std::max(tolerance_ / kLongEpisode, least_toll);
  while (std::isfinite(slack)) {
    std::optional<Answer> answer = WithToll(problem_, toll, aside);
    if (!answer) break;
    double gap = 0;
    for (size_t state = 0; state < upper.size(); ++state) {
      gap = std::max(gap, upper[state] - answer->values[state]);
    }
    const double loss = (gap + slack) * (1 + (4 * kUnitRoundoff));
    // Where the values that came in lie within the bounds, they are the better guess.
    for (size_t state = 0; state < upper.size(); ++state) {
      answer->values[state] =
          std::max(answer->values[state], std::min(values_[state], upper[state]));
    }
    best = {std::move(answer->values), std::move(answer->choice), {loss, loss}};
    if (loss <= tolerance_ || toll == least_toll || aside.stopped()) break;
    toll = std::max(toll * std::min(tolerance_ / loss, 0.1) / 4, least_toll);
  }
  return best;
}

}  // namespace bellman
