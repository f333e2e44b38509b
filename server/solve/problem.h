#pragma once

#include <cstdint>
#include <limits>

#include "server/base/buffer.h"
#include "server/model/mdp.h"

namespace bellman {

// The relative error of one rounded operation.
inline constexpr double kUnitRoundoff = std::numeric_limits<double>::epsilon() / 2;

// Maximise the discounted sum of sign * reward. Every criterion comes down to this.
struct Problem {
  Mdp mdp;
  double discount = 1;
  double sign = 1;
  // How far rewards may be from the true ones, beyond one rounding.
  double reward_error = 0;

  // The highest of sign * reward.
  double best_reward() const { return sign > 0 ? mdp.highest_reward() : -mdp.lowest_reward(); }
};

// A value for each state, times the sign; then 0 for the end, and the kernel's padding.
using Values = Buffer<double>;

// `value` at non-terminal states, and terminal values elsewhere.
Values ConstantValues(const Problem& problem, double value);

// The value of one choice. For a few choices; Backup does all of them faster.
inline double QValue(const Problem& problem, const Choices& choices, uint32_t choice,
                     const Values& values) {
  const Row row = choices.row(choice);
  double expected = 0;
  for (uint32_t i = 0; i < row.size; ++i) expected += row.probability[i] * values[row.next[i]];
  return (problem.sign * choices.reward(choice)) + (problem.discount * expected);
}

// The largest size of a reward or a terminal value.
double RewardScale(const Mdp& mdp);

// The memory that a policy's chain of typical rows takes, with two vectors of its own.
uint64_t PolicyBytes(const Mdp& mdp);

// The memory for a search of the model backwards, and an order of its states.
uint64_t OrderBytes(const Mdp& mdp);

// The work of one backup, in units of one stored transition.
double BackupCost(const Mdp& mdp);

// The work of one sweep under a policy of typical rows, in the same units.
double PolicySweepCost(const Mdp& mdp);

}  // namespace bellman
