#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "server/base/control.h"
#include "server/model/model.h"
#include "server/model/policy.h"

namespace bellman {

inline constexpr uint64_t kMaxEpisodes = 100'000'000;
inline constexpr uint64_t kMaxEpisodeSteps = 1'000'000'000'000;
inline constexpr uint32_t kMaxBins = 10'000;

// The policy that episodes follow. It refers to its arguments.
struct PolicyView {
  explicit PolicyView(const Policy& policy)
      : choice(policy.choice), stochastic(policy.stochastic() ? &policy : nullptr) {}
  // A solution's policy.
  PolicyView(const ChoiceVector& first_stage, const StageChanges& changes)
      : choice(first_stage), later_stages(changes.changes.empty() ? nullptr : &changes) {}

  // Empty where `choice` says all.
  std::span<const Policy::Share> SharesOf(StateId state) const {
    if (stochastic == nullptr) return {};
    return stochastic->SharesOf(state);
  }
  std::span<const StageChanges::Change> ChangesOf(StateId state) const {
    if (later_stages == nullptr) return {};
    return later_stages->Of(state);
  }

  std::span<const int32_t> choice;
  const Policy* stochastic = nullptr;
  const StageChanges* later_stages = nullptr;
};

// Fields are those of the SimulateRequest message.
struct SimulateOptions {
  std::optional<StateId> start = {};
  uint64_t episodes = 10'000;
  uint64_t seed = 0;
  std::optional<uint64_t> max_steps = {};
  uint32_t bins = 0;  // 0 for 40
};

// Fields are those of the Simulation message.
struct Simulation {
  struct Quantile {
    double level;
    double value;
  };
  struct Histogram {
    std::vector<double> edges;
    std::vector<uint64_t> counts;  // of the finite returns
  };
  struct Ending {
    StateId state;
    double share;
  };

  uint64_t episodes = 0;  // fewer than were asked for if the time limit came first
  uint64_t truncated = 0;
  double mean = 0;
  double standard_error = 0;
  bool mean_estimates_value = false;
  double variance = 0;
  std::vector<Quantile> quantiles;
  Histogram histogram;
  std::vector<Ending> endings;
  double mean_length = 0;
  uint64_t min_length = 0;
  uint64_t max_length = 0;
  uint64_t seed = 0;
  uint64_t max_steps = 0;
  double seconds = 0;
};

// Runs episodes on the caller's oneTBB arena, under a criterion from ResolveCriterion. Episode i
// depends on the seed and i alone. Asks the Control for all of its memory; may throw Cancelled.
absl::StatusOr<Simulation> Simulate(const Model& model, const Criterion& criterion,
                                    const PolicyView& policy, const SimulateOptions& options,
                                    Control& control);

// Fields are those of the Trajectory message, with numbers for names.
struct Trajectory {
  uint64_t episode = 0;
  StateId start_state = 0;
  std::vector<uint32_t> actions;
  std::vector<StateId> states;
  std::vector<double> rewards;
  std::vector<double> running_returns;
  bool truncated = false;
};

// Plays Simulate's first episodes again, move by move, on the caller's thread and at its pace.
class Replay {
 public:
  // The model, the criterion and what `policy` refers to must outlive the result.
  static absl::StatusOr<Replay> Start(const Model& model, const Criterion& criterion,
                                      const PolicyView& policy, const SimulateOptions& options,
                                      uint64_t episodes);
  Replay(Replay&&) noexcept;
  Replay& operator=(Replay&&) noexcept;
  ~Replay();

  // The next piece, of at most `max_moves` moves; nothing after the last episode.
  std::optional<Trajectory> Next(size_t max_moves);

 private:
  class Player;
  explicit Replay(std::unique_ptr<Player> player);

  std::unique_ptr<Player> player_;
};

}  // namespace bellman
