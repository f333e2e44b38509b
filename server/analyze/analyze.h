#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/analyze/state_figures.h"
#include "server/base/control.h"
#include "server/model/model.h"
#include "server/model/policy.h"
#include "server/solve/solve.h"

namespace bellman {

// Fields are those of the AnalyzeRequest message.
struct AnalyzeOptions {
  const Policy* policy = nullptr;  // null for the model's own components and its best policy
  // The session's last solution, of any revision. If it is of this very model and criterion, it
  // gives the best policy; otherwise a solve starts from it.
  std::optional<WarmStart> published = {};
  std::optional<StateId> start = {};
  std::optional<StateId> explain = {};
  bool all_shares = false;
  bool shares_only = false;
};

// Fields are those of the Analysis message, with numbers for names.
struct Analysis {
  struct StateSample {
    uint32_t count = 0;
    std::vector<StateId> states;
  };
  struct StateShare {
    StateId state;
    double share;
  };

  uint32_t component_count = 0;
  uint32_t largest_component = 0;
  std::vector<StateSample> components;
  bool ends = false;
  StateSample endless_states;
  double spectral_radius = 0;
  double spectral_radius_low = 0;
  double spectral_radius_high = 0;
  double contraction_bound = 0;
  std::vector<StateShare> endings;
  double expected_steps = 0;
  std::vector<StateShare> long_run_shares;
  std::optional<StateDetail> explanation;
  std::string start;
  double seconds = 0;

  std::vector<double> all_shares;  // on request: one for each state, walls included
};

// Episodes stop at dead ends, and at the label that `reach` or `until` asks about. With a horizon,
// the policy is that of the first stage, followed for ever. An episode that has ended counts as
// staying where it did, so the long-run shares sum to 1.
//
// Takes a criterion from ResolveCriterion, runs on the caller's oneTBB arena, and may throw
// Cancelled. Needs WorkingBytes(model), and asks the Control for more.
absl::StatusOr<Analysis> Analyze(const Model& model, const Criterion& criterion,
                                 const AnalyzeOptions& options, const Limits& limits,
                                 Control& control);

}  // namespace bellman
