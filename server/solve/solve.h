// The solver's entry points. Each takes a criterion from ResolveCriterion, runs on the caller's
// oneTBB arena, and may throw Cancelled.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>

#include "server/base/control.h"
#include "server/model/model.h"
#include "server/solve/solution.h"

namespace bellman {

// When to stop, apart from the Control's time limit.
struct Limits {
  std::optional<double> tolerance = {};  // positive
  std::optional<uint64_t> max_iterations = {};
};

// An earlier answer to start from, with the model it was for: any revision of the same one.
struct WarmStart {
  const Model* model;
  const Solution* solution;
};

enum class EvaluationMethod : uint8_t { kAutomatic, kDirect, kComponents, kSweeps };

// Memory that any call here needs at the least. More is asked of the Control.
uint64_t WorkingBytes(const Model& model);

// The best policy, by the fastest method. A warm start that does not fit the criterion is ignored;
// with one that does, a state keeps its action unless another is better.
absl::StatusOr<Solution> Solve(const Model& model, const Criterion& criterion, const Limits& limits,
                               Control& control, std::optional<WarmStart> warm = {});

// With `stop_on_change`, textbook sweeps whose last iterate is returned as it is.
absl::StatusOr<Solution> ValueIterate(const Model& model, const Criterion& criterion,
                                      const Limits& limits, Control& control,
                                      std::optional<double> stop_on_change = {});

// `start` may be null. The history has one entry for each round.
absl::StatusOr<Solution> PolicyIterate(const Model& model, const Criterion& criterion,
                                       const Limits& limits, Control& control,
                                       const Policy* start = nullptr);

absl::StatusOr<Solution> Evaluate(const Model& model, const Criterion& criterion,
                                  const Policy& policy, const Limits& limits, Control& control,
                                  EvaluationMethod method = EvaluationMethod::kAutomatic);

}  // namespace bellman
