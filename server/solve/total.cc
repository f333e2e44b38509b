#include "server/solve/total.h"

#include <algorithm>
#include <utility>

#include "server/graph/for_each_choice.h"
#include "server/graph/submodels.h"
#include "server/solve/average.h"
#include "server/solve/collapsed.h"
#include "server/solve/fates.h"
#include "server/solve/proven.h"
#include "server/solve/top_prize.h"

namespace bellman {
namespace {

bool HasFreeChoice(const Mdp& mdp) {
  return std::ranges::any_of(mdp.blocks(), [](const Block& block) {
    const BlockRewards& rewards = *block.rewards;
    return rewards.lowest <= 0 && rewards.highest >= 0 &&
           std::ranges::count(rewards.reward, 0.0) > 0;
  });
}

EndComponents FindFreeLoops(const Mdp& mdp, const Run& run) {
  if (!HasFreeChoice(mdp)) return {};
  run.RequireMemory(mdp, 1);
  return MaximalEndComponents(mdp,
                              ChoicesWhere(mdp, [](const Move& move) { return move.reward == 0; }));
}

// Gains count moves, so they come from the problem as given, not the collapsed one.
Answer FindGains(const Problem& problem, double precision, const Run& run) {
  Run aside = run.Aside();
  return SolveAverage(problem, precision * RewardScale(problem.mdp), aside);
}

Answer Undecided(const Problem& problem, const Collapsed& collapsed, const Fates& fates,
                 const Run& run) {
  Iterate unsolved(problem);
  unsolved.Greedy();
  Answer answer{unsolved.values(), unsolved.choice()};
  if (run.control().OutOfTime()) return answer;
  StateSet undecided(fates.finite.size(), 0);
  for (const StateId state : fates.undecided) undecided[state] = 1;
  for (StateId state = 0; state < problem.mdp.state_count(); ++state) {
    if (undecided[collapsed.Image(state)] != 0) answer.undecided.push_back(state);
  }
  return answer;
}

Answer SolveByFates(const Problem& problem, FreeLoops free_loops, const Request& request,
                    Run& run) {
  const auto stop = free_loops == FreeLoops::kWorthZero ? std::optional(0.0) : std::nullopt;
  const Collapsed collapsed(problem, FindFreeLoops(problem.mdp, run), stop, request.choice, run);
  std::optional<Answer> gains;
  const auto find_gains = [&](bool tight) {
    gains = FindGains(problem, tight ? 1e-20 : 1e-7, run);
    return Gains{collapsed.Lower(gains->values),
                 std::max(gains->bounds.error, gains->bounds.policy_loss / 2)};
  };
  const Fates fates =
      FindFates(collapsed.problem(), free_loops == FreeLoops::kMustBeLeft, find_gains, run);
  if (!fates.undecided.empty()) return Undecided(problem, collapsed, fates, run);

  if (std::ranges::count(fates.finite, 0) > 0) run.RequireMemory(problem.mdp, 2);
  Answer answer = SolveWithin(
      collapsed.problem(), fates.finite, collapsed.Lower(request),
      [&](const Problem& finite, const Request& own) { return SolveAndProve(finite, own, run); });
  for (StateId state = 0; state < answer.choice.size(); ++state) {
    if (fates.winning[state] != 0) answer.values[state] = kInfinity;
    if (fates.choice[state] != kNoChoice) answer.choice[state] = fates.choice[state];
  }
  answer = collapsed.Lift(std::move(answer), {}, run);
  if (std::ranges::count(fates.finite, 0) == 0) return answer;
  if (gains) {
    answer.gains = gains->values;
    answer.gain_error = gains->bounds.error;
  }

  // Among choices that are all infinite, the best is the one with the highest gain.
  const auto by_gain = [&](StateId state) {
    const StateId image = collapsed.Image(state);
    return fates.finite[image] == 0 && fates.choice[image] == kNoChoice;
  };
  if (!gains) {
    const Restriction losing(problem.mdp, ChoicesWhere(problem.mdp, [&](const Move& move) {
                               return by_gain(move.state);
                             }));
    gains = FindGains({losing.mdp(), 1, problem.sign}, 1e-7, run);
  }
  for (StateId state = 0; state < problem.mdp.state_count(); ++state) {
    if (by_gain(state)) answer.choice[state] = gains->choice[state];
  }
  return answer;
}

}  // namespace

Answer SolveTotal(const Problem& problem, FreeLoops free_loops, const Request& request, Run& run) {
  const auto solve = [&](const Problem& part, const Request& own) {
    return SolveByFates(part, free_loops, own, run);
  };
  run.RequireMemory(problem.mdp, 0);
  // A small model is solved as quickly whole, with its ties settled like any others.
  if (problem.mdp.state_count() > LinearSolver::kDenseSize && HasFreeChoice(problem.mdp)) {
    if (std::optional<Answer> answer = SolveForTopPrize(problem, request, run, solve))
      return *std::move(answer);
  }
  return solve(problem, request);
}

Answer SolveWithin(const Problem& problem, const StateSet& region, const Request& request,
                   absl::FunctionRef<Answer(const Problem&, const Request&)> solve) {
  if (std::ranges::count(region, 0) == 0) return solve(problem, request);
  const Restriction part(problem.mdp, ChoicesWithin(problem.mdp, region));
  Request own = request;
  own.choice = part.Lower(std::move(own.choice));
  Answer answer = solve({part.mdp(), problem.discount, problem.sign}, own);
  answer.choice = part.Lift(std::move(answer.choice));
  for (StateId state = 0; state < problem.mdp.state_count(); ++state) {
    if (region[state] != 0) continue;
    answer.values[state] = -kInfinity;
    if (!answer.gains.empty()) answer.gains[state] = -kInfinity;
    answer.choice[state] = problem.mdp.terminal(state) ? kNoChoice : 0;
  }
  return answer;
}

}  // namespace bellman
