// One choice on its way into a block, and the rules that it must meet.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cmath>
#include <cstdint>
#include <span>

#include "server/base/buffer.h"
#include "server/model/faults.h"
#include "server/model/rows.h"

namespace bellman {

// The relative error of one rounding.
inline constexpr double kRounding = 0x1p-53;

// A view of some outcomes, not yet checked. The last three columns may be null.
struct Outcomes {
  uint32_t size = 0;
  const StateId* next = nullptr;
  const double* probability = nullptr;
  const double* reward = nullptr;
  const bool* terminated = nullptr;
  const uint32_t* line = nullptr;

  Outcomes Part(uint32_t first, uint32_t count) const {
    const auto from = [first](auto* column) { return column == nullptr ? column : column + first; };
    return {count, next + first, probability + first, from(reward), from(terminated), from(line)};
  }
  Row row() const { return {next, probability, size}; }
};

// A view of columns that are each empty or as long as the first.
Outcomes ViewOutcomes(std::span<const StateId> next, std::span<const double> probability,
                      std::span<const double> reward, std::span<const bool> terminated,
                      std::span<const uint32_t> line);

// Outcomes gathered from several places. An optional column takes room once it is used.
class OutcomeList {
 public:
  void Append(const Outcomes& outcomes);
  void Clear();

  uint32_t size() const { return static_cast<uint32_t>(next_.size()); }
  Outcomes view() const { return ViewOutcomes(next_, probability_, reward_, terminated_, line_); }

 private:
  Buffer<StateId> next_;
  Buffer<double> probability_;
  Buffer<double> reward_;
  absl::InlinedVector<bool, 8> terminated_;
  Buffer<uint32_t> line_;
};

struct ChoiceInput {
  uint32_t action = 0;
  double reward = 0;  // on top of the outcomes' own
  uint32_t line = 0;
  Outcomes outcomes = {};

  // The line of outcome `entry`, or else of the choice.
  uint32_t LineOf(uint32_t entry) const {
    const bool known = outcomes.line != nullptr && entry < outcomes.size;
    return known && outcomes.line[entry] != 0 ? outcomes.line[entry] : line;
  }
  uint32_t FirstLine() const { return line != 0 ? line : LineOf(0); }
};

struct ChoiceRules {
  StateId state_count = 0;
  bool normalize = false;
  double penalty = 0;  // the infinity that marks a choice as unavailable
};

// Whether an outcome's reward makes the choice unavailable.
bool PaysPenalty(const Outcomes& outcomes, double penalty);

// Whether `reward` is finite and within the limit; a fault if not.
bool CheckReward(const Place& place, double reward, double penalty, Faults& faults);

// Whether `probability` is finite and not negative; a fault if not.
bool CheckProbability(const Place& place, double probability, Faults& faults);

// Reports every fault in an available choice's own numbers, apart from their sum.
bool CheckNumbers(StateId state, const ChoiceInput& choice, const ChoiceRules& rules,
                  Faults& faults);

enum class Balance : uint8_t { kExact, kRescaled, kRefused };

// Makes positive probabilities sum to 1 within (their number + 2) roundings, if they are near
// enough or `normalize` is set. Being off by no more than decimals' rounding counts as exact.
// Sets `sum` to what they summed to.
Balance Rebalance(std::span<double> probabilities, bool normalize, double& sum);

// A sum, or exactly 0 if it is within `slack`, the rounding that it may have gathered.
inline double SnapToZero(double sum, double slack) { return std::abs(sum) <= slack ? 0.0 : sum; }

// The rounding in a given reward, and in adding it to a sum.
inline double SlackOf(double reward) { return 2 * kRounding * std::abs(reward); }

}  // namespace bellman
