#pragma once

#include <absl/status/statusor.h>

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "server/model/payoffs.h"
#include "server/simulate/draws.h"
#include "server/simulate/simulate.h"

namespace bellman {

// An episode so far.
struct Tally {
  double sum = 0;     // of discounted rewards
  double weight = 1;  // of the next reward
  uint64_t moves = 0;

  void Move(double reward, double discount) {
    // Arithmetic on subnormal numbers is slow, and they no longer move the sum.
    constexpr double kLeastWeight = 1e-290;
    sum += weight * reward;
    weight = weight < kLeastWeight ? 0 : weight * discount;
    ++moves;
  }
};

// Where episodes start, when they are cut off, and what they return. Refers to its arguments.
class EpisodeRules {
 public:
  static absl::StatusOr<EpisodeRules> Create(const Model& model, const Criterion& criterion,
                                             const SimulateOptions& options);

  const Model& model() const { return *model_; }
  const Criterion& criterion() const { return *criterion_; }
  const Payoffs& payoffs() const { return payoffs_; }
  uint64_t seed() const { return seed_; }
  uint64_t max_steps() const { return max_steps_; }
  // Whether an episode that is still going after max_steps() has been cut short.
  bool truncates() const { return !criterion_->horizon || max_steps_ < *criterion_->horizon; }

  StateId Start(uint64_t episode) const {
    if (start_) return *start_;
    return model_->start()[Draw(start_slots_, RandomMove(seed_, episode, kStartMove).outcome)]
        .state;
  }

  double RunningReturn(const Tally& tally) const {
    return criterion_->average ? tally.sum / static_cast<double>(tally.moves) : tally.sum;
  }
  // The return of an episode that stops, or ends, with what is worth `worth`.
  double StoppedReturn(const Tally& tally, double worth) const {
    return criterion_->average || std::isinf(worth) ? worth : tally.sum + tally.weight * worth;
  }
  // The return of one that is in `state` when its moves run out.
  double CappedReturn(const Tally& tally, StateId state) const;

 private:
  EpisodeRules(const Model& model, const Criterion& criterion, const SimulateOptions& options);

  const Model* model_;
  const Criterion* criterion_;
  Payoffs payoffs_;
  uint64_t seed_;
  uint64_t max_steps_;
  std::optional<StateId> start_;
  std::vector<Slot> start_slots_;
};

}  // namespace bellman
