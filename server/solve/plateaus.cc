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
#include "server/solve/total.h"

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

Problem WithToll(const Problem& problem, double toll) {
  const auto write = [&](StateId state, double* rewards) {
    const Choices choices = problem.mdp.choices(state);
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      rewards[choice] = choices.reward(choice) - (problem.sign * toll);
    }
  };
  return {WithRewards(problem.mdp, write, problem.mdp.terminal_values()), 1, problem.sign};
}

// Values that, with their error added, are above the best.
std::optional<Answer> FromAbove(const Problem& problem, const Values& values, double level,
                                const Request& request, Run& run) {
  const Mdp& mdp = problem.mdp;
  EndComponents plateaus{LinkedSets(mdp, TiedChoices(problem, values, level)), {}};
  plateaus.inside = ChoicesWhere(mdp, [&](const Move& move) {
    const uint32_t own = plateaus.sets.of[move.state];
    const auto stays = [&](StateId next) { return plateaus.sets.of[next] == own; };
    return move.reward == 0 && own != Components::kNone && std::ranges::all_of(move.next(), stays);
  });
  const Quotient quotient = Collapse(mdp, plateaus, {}, true);
  const Request own{.tolerance = request.tolerance / 4, .relaxations = request.relaxations + 1};
  Answer relaxed = SolveTotal({quotient.mdp, 1, problem.sign}, FreeLoops::kMustBeLeft, own, run);
  if (!relaxed.undecided.empty() || !std::isfinite(relaxed.bounds.error)) return std::nullopt;
  relaxed.values = LiftValues(quotient, relaxed.values);
  return relaxed;
}

}  // namespace

ChoiceSet TiedChoices(const Problem& problem, const Values& values, double level) {
  return ChoicesWhere(problem.mdp, [&](const Move& move) {
    return move.reward == 0 && std::ranges::all_of(move.next(), [&](StateId next) {
             return std::abs(values[next] - values[move.state]) <= level &&
                    !problem.mdp.terminal(next);
           });
  });
}

// The toll falls by steps, so that each solve starts from a policy that ends in good time.
Answer SolveAcrossPlateaus(const Problem& problem, const Request& request, const Run& run) {
  constexpr double kLongEpisode = 1e4;
  run.RequireMemory(problem.mdp, 2);
  Run aside = run.Aside();
  Method method(Method::Kind::kAutomatic);
  Answer lower{ConstantValues(problem, 0), {}};
  Values upper(lower.values.size(), kInfinity);
  double loss = kInfinity;
  const double first_toll = std::max(1e-4 * RewardScale(problem.mdp), request.tolerance);
  for (double toll = first_toll; loss > request.tolerance; toll /= 16) {
    if (toll <= BackupRounding(problem, LargestMagnitude(lower.values))) break;
    Iterate tolled(WithToll(problem, toll));
    tolled.mutable_values() = lower.values;
    tolled.set_choice(lower.choice);
    method.Improve(tolled, toll / 4, aside);
    tolled.Greedy();
    if (!IsBelowPolicy(problem, tolled.choice(), tolled.values())) break;
    lower = {tolled.values(), tolled.choice()};
    if (toll * kLongEpisode > request.tolerance) continue;
    const std::optional<Answer> above =
        FromAbove(problem, lower.values, 100 * toll, request, aside);
    loss = 0;
    for (size_t state = 0; state < upper.size(); ++state) {
      if (above) upper[state] = std::min(upper[state], above->values[state] + above->bounds.error);
      loss = std::max(loss, upper[state] - lower.values[state]);
    }
    loss += 4 * kUnitRoundoff * (LargestMagnitude(lower.values) + loss);
    lower.bounds = {loss, loss};
    if (aside.stopped()) break;
  }
  return lower;
}

}  // namespace bellman
