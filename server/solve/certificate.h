// The proofs. Methods only propose values; every bound that Bellman reports comes from here.
// docs/meaning.md gives the arguments.
#pragma once

#include <cmath>

#include "server/model/policy.h"
#include "server/solve/backup.h"
#include "server/solve/problem.h"

namespace bellman {

// How far a computed backup, or its change, can be from the exact one, when no value before or
// after it is larger than `magnitude`. The size of a reward enters only through a state's best Q
// value, so a huge penalty on an unused action costs nothing.
double BackupRounding(const Problem& problem, double magnitude);

struct Bounds {
  double error = kInfinity;        // of each value
  double policy_loss = kInfinity;  // of the policy, against the best, from each state
};

// For a discount below 1, from one backup whose policy is within `slack` of greedy.
struct DiscountedProof {
  double shift;   // add it to the backed-up values of non-terminal states
  Bounds bounds;  // of the values so shifted
};
DiscountedProof ProveDiscounted(const Problem& problem, const Change& change, double slack);

// How far the values that went into that backup are from the best ones.
double DistanceBeforeBackup(const Problem& problem, const Change& change);

// Whether each choice that a backup of `before` found over `gap` behind its state's best is still
// behind that one at `after`. If so, a backup of `after` may leave those choices out.
bool StaysBehind(const Problem& problem, double gap, const Values& before, const Values& after);

// At discount 1: whether T upper < upper at every non-terminal state. If so, no policy earns more
// than `upper`, and every policy that does not end loses without limit.
bool IsAboveBest(const Problem& problem, const Values& upper);

// At discount 1: whether following `choice` for one move raises `lower` at every non-terminal
// state. If so, and IsAboveBest holds of anything, the policy ends and earns at least `lower`.
bool IsBelowPolicy(const Problem& problem, const ChoiceVector& choice, const Values& lower);

// Values that every move lowers by at least `fall`, which shows that every loop costs.
struct Ceiling {
  double height;  // at non-terminal states
  double fall;
};
// Tries this height, which is at least 0 and every terminal value. The fall may be 0 or less.
Ceiling TryCeiling(const Problem& problem, double height);

// At discount 1, from one backup whose policy is within `slack` of greedy: bounds for the values
// that went into it. Infinite unless the ceiling's fall is well above the backup's change.
Bounds ProveUnderCeiling(const Problem& problem, const Ceiling& ceiling, const Change& change,
                         double slack);

// From one backup at discount 1: from every state, the best long-run average and that of the
// backup's policy lie in this range.
struct GainRange {
  double low = -kInfinity;
  double high = kInfinity;

  double width() const { return high - low; }
  double middle() const { return std::isfinite(width()) ? (low + high) / 2 : 0; }
};
// `offset` was taken from each of the problem's rewards, and is put back.
GainRange ProveGain(const Problem& problem, const Change& change, double slack, double offset);

}  // namespace bellman
