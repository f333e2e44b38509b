#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <vector>

#include "server/solve/solve.h"

namespace bellman {

struct SweepOptions {
  uint64_t count = 1;
  const Policy* policy = nullptr;  // null for the maximum
  bool in_place = false;
  std::vector<StateId> states = {};  // empty for all
  bool true_error = false;
  // Stop once the largest change is below this. If some true value is infinite, that would be
  // never, so the result is the solved answer instead.
  std::optional<double> stop_on_change = {};
  std::vector<uint64_t> snapshots = {};  // sweeps, from 1, after which to keep the figures
};

struct SweepResult {
  // The last update of a named state.
  struct Update {
    StateId state;
    double value;
    int32_t choice;
    std::vector<double> q_values;  // one for each choice
  };
  struct Snapshot {
    uint64_t sweep;
    std::vector<double> values;
    ChoiceVector choice;
  };

  // The raw iterate, its greedy policy, and its distance from the values that the sweeps tend to.
  Solution solution;
  std::vector<Update> updates;
  std::vector<Snapshot> snapshots;
};

// Advances `values`, which is empty for all 0 or has a finite entry for each state. Terminal
// states are put at their terminal values first. May throw Cancelled.
absl::StatusOr<SweepResult> Sweep(const Model& model, const Criterion& criterion,
                                  std::vector<double> values, const SweepOptions& options,
                                  const Limits& limits, Control& control);

}  // namespace bellman
