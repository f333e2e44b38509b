#include "server/solve/gain.h"

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/graph/for_each_choice.h"
#include "server/linear/linear_solver.h"
#include "server/model/mdp_writer.h"
#include "server/solve/method.h"
#include "server/solve/modified_policy_iteration.h"
#include "server/solve/refinement.h"

namespace bellman {
namespace {

Gain SweepForGain(const Problem& problem, double tolerance, Run& run) {
  const double work = (20 * BackupCost(problem.mdp)) + (600 * PolicySweepCost(problem.mdp));
  Iterate iterate(problem);
  if (problem.mdp.state_count() > LinearSolver::kDenseSize &&
      ModifiedPolicyIteration(iterate, tolerance / 2, true, {work / 8, work}, run)) {
    run.Uses("relative value iteration");
  }
  const Change change = iterate.Greedy();
  return {ProveGain(problem, change, iterate.slack(), 0), iterate.choice(), iterate.values()};
}

// Each round solves a barely discounted problem whose rewards are what the relative values leave
// unexplained. That shrinks the range by about (1 - discount) times the mixing time, on periodic
// and multichain policies alike.
Gain NarrowGain(const Problem& problem, double tolerance,
                absl::FunctionRef<bool(const Gain&)> settled, Run& run) {
  constexpr int kMostRounds = 20;
  Gain gain = SweepForGain(problem, tolerance, run);
  if (settled(gain)) return gain;
  Refinement refinement(problem, run.mixed());
  refinement.Add(gain.relative);
  Method method(Method::Kind::kSlowMixing);
  double leak = 1e-3;  // at first, to find a good policy while values are small
  for (int round = 0; round < kMostRounds && !settled(gain) && !run.stopped(); ++round) {
    const double offset = gain.range.middle();
    Problem discounted = refinement.Remainder(offset);
    discounted.discount = 1 - leak;
    Iterate step(std::move(discounted));
    step.set_choice(gain.choice);
    method.Improve(step, std::max(tolerance / 4, 1e-3 * gain.range.width()), run);
    Shift(problem.mdp, -step.values()[0], step.mutable_values());
    refinement.Add(step.values());

    Iterate rest(refinement.Remainder(offset));
    const GainRange range = ProveGain(rest.problem(), rest.Greedy(), 0, offset);
    if (!(range.width() < gain.range.width() / 100)) {
      leak = std::max(leak / (leak > 1e-6 ? 10 : 100), 1e-14);
    }
    if (range.width() < gain.range.width()) {
      gain = {range, rest.choice(), refinement.Total(rest.values())};
    }
  }
  return gain;
}

// How far the rounding of the rewards that the policy takes could move its gain.
double RewardRounding(const Mdp& mdp, const ChoiceVector& choice) {
  double largest = 0;
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    largest = std::max(largest, std::abs(mdp.choices(state).reward(choice[state])));
  }
  return 8 * kUnitRoundoff * largest;
}

}  // namespace

bool HasRepeatableGain(const Problem& problem, const StateSet& terminal) {
  if (problem.best_reward() <= 0) return false;
  bool found = false;
  ForEachChoice(problem.mdp, [&](const Move& move) {
    found = found || (problem.sign * move.reward > 0 && !move.Touches(terminal));
  });
  return found;
}

std::optional<Gain> GainBySweeps(const Problem& problem, double tolerance, Run& run) {
  Gain gain = SweepForGain(problem, tolerance, run);
  if (gain.range.width() <= tolerance) return gain;
  return std::nullopt;
}

LoopGains::LoopGains(const Problem& problem, const EndComponents& loops)
    : problem_(problem),
      loops_(loops),
      position_(problem.mdp.state_count()),
      choice_(problem.mdp.state_count(), kNoChoice),
      relative_(ConstantValues(problem, 0)) {
  for (uint32_t i = 0; i < loops.sets.states.size(); ++i) {
    const StateId state = loops.sets.states[i];
    position_[state] = i - loops.sets.begin[loops.sets.of[state]];
  }
}

GainRange LoopGains::Rewards(uint32_t loop) const {
  GainRange rewards{kInfinity, -kInfinity};
  for (const StateId state : loops_.sets[loop]) {
    ForEachChoice(problem_.mdp, state, [&](const Move& move) {
      if (loops_.inside[move.number] == 0) return;
      rewards.low = std::min(rewards.low, problem_.sign * move.reward);
      rewards.high = std::max(rewards.high, problem_.sign * move.reward);
    });
  }
  return rewards;
}

GainRange LoopGains::Solve(uint32_t loop, double tolerance, Run& run) {
  // Where every state has a choice that pays the most, the gain is exactly that.
  const double most = Rewards(loop).high;
  const auto pays_most = [&](StateId state) {
    ForEachChoice(problem_.mdp, state, [&](const Move& move) {
      const bool best = loops_.inside[move.number] != 0 && problem_.sign * move.reward == most;
      if (best && choice_[state] == kNoChoice) choice_[state] = static_cast<int32_t>(move.choice);
    });
    return choice_[state] != kNoChoice;
  };
  if (std::ranges::all_of(loops_.sets[loop], pays_most)) return {most, most};
  const auto narrow = [&](const Gain& gain) {
    return gain.range.width() <=
           std::max(tolerance, 32 * kUnitRoundoff * std::abs(gain.range.middle()));
  };
  const Gain gain = NarrowGain(Extract(loop), tolerance, narrow, run);
  Keep(loop, gain);
  return gain.range;
}

int LoopGains::Sign(uint32_t loop, Run& run) {
  const Problem part = Extract(loop);
  const auto sign = [&](const Gain& gain) {
    const double margin = RewardRounding(part.mdp, gain.choice);
    return gain.range.low > margin ? 1 : gain.range.high < -margin ? -1 : 0;
  };
  const auto settled = [&](const Gain& gain) {
    return sign(gain) != 0 || gain.range.width() <= RewardRounding(part.mdp, gain.choice);
  };
  const Gain gain = NarrowGain(part, 0, settled, run);
  Keep(loop, gain);
  return sign(gain);
}

Problem LoopGains::Extract(uint32_t loop) const {
  const std::span<const StateId> states = loops_.sets[loop];
  if (states.size() == problem_.mdp.state_count() && std::ranges::count(loops_.inside, 0) == 0) {
    return problem_;
  }
  const auto write = [&](StateId own, ChoiceWriter& writer) {
    ForEachChoice(problem_.mdp, states[own], [&](const Move& move) {
      if (loops_.inside[move.number] == 0) return;
      for (uint32_t i = 0; i < move.row.size; ++i) {
        writer.Add(position_[move.row.next[i]], move.row.probability[i]);
      }
      writer.EndChoice(move.reward);
    });
  };
  return {WriteMdp(static_cast<StateId>(states.size()), write), 1, problem_.sign};
}

void LoopGains::Keep(uint32_t loop, const Gain& gain) {
  for (const StateId state : loops_.sets[loop]) {
    relative_[state] = gain.relative[position_[state]];
    int32_t inside = 0;
    ForEachChoice(problem_.mdp, state, [&](const Move& move) {
      if (loops_.inside[move.number] != 0 && inside++ == gain.choice[position_[state]]) {
        choice_[state] = static_cast<int32_t>(move.choice);
      }
    });
  }
}

}  // namespace bellman
