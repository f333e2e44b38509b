#include "server/solve/certificate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "server/graph/submodels.h"
#include "server/linear/vectors.h"

namespace bellman {
namespace {

// Covers the few roundings made in computing a bound itself.
constexpr double kRoundUp = 1 + (16 * kUnitRoundoff);

// The least of direction * (T values - values) over non-terminal states, less rounding.
double LeastMove(const Problem& problem, const Values& values, double direction) {
  Values backed(values.size(), 0.0);
  const Change change = Backup(problem)(values, backed);
  double least = kInfinity;
  for (StateId state = 0; state < problem.mdp.state_count(); ++state) {
    const double move = direction * (backed[state] - values[state]);
    if (move < least && !problem.mdp.terminal(state)) least = move;
  }
  return std::isfinite(change.magnitude) ? least - BackupRounding(problem, change.magnitude)
                                         : -kInfinity;
}

}  // namespace

// For a row of k entries: its sum is off 1 by up to k + 2 roundings, its product with the values
// by k, and the discount, the reward and the subtraction add at most 8 between them.
double BackupRounding(const Problem& problem, double magnitude) {
  const double roundings = (2.0 * problem.mdp.longest_row()) + 10;
  const double underflow = roundings * std::numeric_limits<double>::min();
  return (roundings * kUnitRoundoff * magnitude * 1.001) + problem.reward_error + underflow;
}

// MacQueen and Porteus: the best values lie between T v + f lowest and T v + f highest, where
// f = discount / (1 - discount).
DiscountedProof ProveDiscounted(const Problem& problem, const Change& change, double slack) {
  if (!std::isfinite(change.magnitude)) return {0, {}};
  const double horizon = 1 / (1 - problem.discount);
  const double future = problem.discount * horizon;
  const double shift = future * (change.lowest + change.highest) / 2;
  const double radius =
      (future * change.span() / 2) + (horizon * BackupRounding(problem, change.magnitude));
  const double shift_rounding = kUnitRoundoff * ((6 * std::abs(shift)) + change.magnitude);
  return {shift,
          {(radius + shift_rounding) * kRoundUp, ((2 * radius) + (horizon * slack)) * kRoundUp}};
}

double DistanceBeforeBackup(const Problem& problem, const Change& change) {
  return (change.largest() + BackupRounding(problem, change.magnitude)) / (1 - problem.discount) *
         kRoundUp;
}

// Two Q values drift apart by at most the span of the drift in values. Gaps are kept in single
// precision, and each of the two Q values was rounded in proportion to its own size.
bool StaysBehind(const Problem& problem, double gap, const Values& before, const Values& after) {
  double lowest = 0;
  double highest = 0;
  const size_t size = size_t{problem.mdp.end()} + (problem.mdp.has_end_outcomes() ? 1 : 0);
  for (size_t state = 0; state < size; ++state) {
    const double drift = after[state] - before[state];
    if (!std::isfinite(drift)) return false;
    lowest = state == 0 ? drift : std::min(lowest, drift);
    highest = state == 0 ? drift : std::max(highest, drift);
  }
  const double magnitude = LargestMagnitude(before) + LargestMagnitude(after);
  return gap * (1 - 1e-6) > highest - lowest + (4 * BackupRounding(problem, magnitude + gap));
}

bool IsAboveBest(const Problem& problem, const Values& upper) {
  return LeastMove(problem, upper, -1) > 0;
}

bool IsBelowPolicy(const Problem& problem, const ChoiceVector& choice, const Values& lower) {
  Problem chain = problem;
  chain.mdp = PolicyChain(problem.mdp, choice);
  return LeastMove(chain, lower, 1) > 0;
}

Ceiling TryCeiling(const Problem& problem, double height) {
  const double least_cost = -problem.best_reward() - problem.reward_error;
  if (least_cost > 0) return {height, least_cost / kRoundUp};
  return {height, LeastMove(problem, ConstantValues(problem, height), -1)};
}

// T is convex, and a policy's backup is affine. So moving v a share s of the way to the ceiling
// gives values above the best, and moving it as far the other way gives values below the policy's,
// once s * fall outweighs the residual.
Bounds ProveUnderCeiling(const Problem& problem, const Ceiling& ceiling, const Change& change,
                         double slack) {
  const double rounding = BackupRounding(problem, change.magnitude);
  const auto distance = [&](double residual) {
    if (!(ceiling.fall > 4 * residual)) return kInfinity;
    return residual / (ceiling.fall - residual) * (ceiling.height + change.magnitude) * kRoundUp;
  };
  const double error = distance(change.largest() + rounding);
  return {error, (error + distance(change.largest() + slack + (2 * rounding))) * kRoundUp};
}

// Odoni: averaging T v - v over any policy's long-run shares cancels v.
GainRange ProveGain(const Problem& problem, const Change& change, double slack, double offset) {
  const double rounding = BackupRounding(problem, change.magnitude) +
                          (4 * kUnitRoundoff * (std::abs(offset) + change.largest()));
  return {offset + (change.lowest - slack - rounding), offset + (change.highest + rounding)};
}

}  // namespace bellman
