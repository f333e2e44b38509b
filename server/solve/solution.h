#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/base/control.h"
#include "server/model/criterion.h"
#include "server/model/policy.h"

namespace bellman {

// As in the StopReason message.
enum class StopReason : uint8_t {
  kToleranceMet,
  kSmallChange,
  kSweepsDone,
  kTimeLimit,
  kIterationLimit,
  kRounding,
};

// A loop that makes values infinite.
struct InfiniteLoop {
  double value = 0;
  std::vector<StateId> states;  // the first twenty
  uint32_t state_count = 0;
};

struct SolverHints;

// An answer, in the user's sign. Fields mean what they do in the Result message.
struct Solution {
  Criterion criterion;
  std::vector<double> values;       // one a state; gains under the average criterion
  ChoiceVector choice;              // with a horizon, the first stage's
  StageChanges later_stages;        // with a horizon
  std::vector<double> next_values;  // with a horizon: the values at stage 1, for Q values
  std::vector<double> biases;       // under the average criterion
  bool stochastic = false;          // `choice` has only the likeliest of a given policy's choices
  // At discount 1, if some loop wins: each state's long-run average, to within `gain_error`. It
  // decides the Q value of a choice that can lead to both infinities.
  std::vector<double> gains;
  double gain_error = 0;

  bool converged = false;
  StopReason stop_reason = StopReason::kToleranceMet;
  double error_bound = kInfinity;
  double policy_loss_bound = kInfinity;
  double tolerance = 0;
  uint64_t iterations = 0;
  std::string method;
  double seconds = 0;
  bool warm_start = false;
  std::vector<Progress> history;
  std::vector<InfiniteLoop> infinite_loops;

  // Speeds up the next warm start. May be null, and need not be stored.
  std::shared_ptr<const SolverHints> hints;
};

}  // namespace bellman
