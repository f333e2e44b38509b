#include "server/solve/total.h"

#include <algorithm>
#include <utility>

#include "server/graph/for_each_choice.h"
#include "server/graph/submodels.h"
#include "server/linear/multiply.h"
#include "server/solve/average.h"
#include "server/solve/fates.h"
#include "server/solve/proven.h"
#include "server/solve/steering.h"

namespace bellman {
namespace {

EndComponents FindFreeLoops(const Mdp& mdp, const Run& run) {
  const auto has_free = [](const Block& block) {
    const BlockRewards& rewards = *block.rewards;
    return rewards.lowest <= 0 && rewards.highest >= 0 &&
           std::ranges::count(rewards.reward, 0.0) > 0;
  };
  if (std::ranges::none_of(mdp.blocks(), has_free)) return {};
  run.RequireMemory(mdp, 1);
  return MaximalEndComponents(mdp,
                              ChoicesWhere(mdp, [](const Move& move) { return move.reward == 0; }));
}

// A problem with its free loops collapsed; the problem itself if it has none.
class Collapsed {
 public:
  Collapsed(const Problem& whole, FreeLoops free_loops, const ChoiceVector& start, const Run& run)
      : whole_(whole), loops_(FindFreeLoops(whole.mdp, run)), problem_(whole) {
    if (loops_.sets.size() == 0) return;
    run.RequireMemory(whole.mdp, 2);
    const std::vector<double> stop(free_loops == FreeLoops::kWorthZero ? loops_.sets.size() : 0,
                                   0.0);
    quotient_ = Collapse(whole.mdp, loops_, stop, true, start);
    problem_.mdp = quotient_->mdp;
  }

  const Problem& problem() const { return problem_; }
  StateId Image(StateId state) const { return quotient_ ? quotient_->image[state] : state; }

  Values Lower(const Values& values) const {
    if (!quotient_ || values.empty()) return values;
    Values lowered(size_t{problem_.mdp.end()} + 1 + kVectorPadding, 0.0);
    for (StateId state = 0; state < whole_.mdp.end(); ++state)
      lowered[Image(state)] = values[state];
    return lowered;
  }

  Request Lower(Request request) const {
    if (!quotient_) return request;
    request.values = Lower(request.values);
    if (request.choice.empty()) return request;
    ChoiceVector lowered(problem_.mdp.state_count(), kNoChoice);
    ForEachChoice(problem_.mdp, [&](const Move& move) {
      const Quotient::Origin origin = quotient_->origin[move.number];
      if (origin.choice == kNoChoice || origin.choice == request.choice[origin.state]) {
        lowered[move.state] = static_cast<int32_t>(move.choice);
      }
    });
    request.choice = std::move(lowered);
    return request;
  }

  Answer Lift(Answer answer, const Run& run) const {
    if (!quotient_) return answer;
    answer.values = LiftValues(*quotient_, answer.values);
    answer.choice = LiftPolicy(whole_.mdp, loops_, *quotient_, answer.choice, {}, run);
    return answer;
  }

 private:
  const Problem& whole_;
  EndComponents loops_;
  std::optional<Quotient> quotient_;
  Problem problem_;
};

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

}  // namespace

Answer SolveTotal(const Problem& problem, FreeLoops free_loops, const Request& request, Run& run) {
  run.RequireMemory(problem.mdp, 0);
  const Collapsed collapsed(problem, free_loops, request.choice, run);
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
  answer = collapsed.Lift(std::move(answer), run);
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
