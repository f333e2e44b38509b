#include "server/model/choice_input.h"

#include <algorithm>
#include <limits>

#include "server/model/limits.h"

namespace bellman {
namespace {

template <typename T>
const T* DataOrNull(std::span<const T> column) {
  return column.empty() ? nullptr : column.data();
}

// Appends to a column of `size` values. Zeros stand for those that were or are not given.
template <typename Column, typename T>
void AppendColumn(Column& column, size_t size, const T* values, size_t count) {
  if (values == nullptr && column.empty()) return;
  const size_t given = column.size();
  column.resize(size + count);
  std::fill(column.data() + given, column.data() + size + (values == nullptr ? count : 0), T{});
  if (values != nullptr) std::copy_n(values, count, column.data() + size);
}

// Knuth's two-sum keeps each addition's error, so the result is as good as one rounding.
double AccurateSum(std::span<const double> values) {
  double sum = 0;
  double error = 0;
  for (const double value : values) {
    const double next = sum + value;
    const double added = next - sum;
    error += (sum - (next - added)) + (value - added);
    sum = next;
  }
  return std::isinf(sum) ? sum : sum + error;
}

}  // namespace

Outcomes ViewOutcomes(std::span<const StateId> next, std::span<const double> probability,
                      std::span<const double> reward, std::span<const bool> terminated,
                      std::span<const uint32_t> line) {
  return {static_cast<uint32_t>(next.size()),
          next.data(),
          probability.data(),
          DataOrNull(reward),
          DataOrNull(terminated),
          DataOrNull(line)};
}

void OutcomeList::Append(const Outcomes& outcomes) {
  const size_t before = next_.size();
  AppendColumn(next_, before, outcomes.next, outcomes.size);
  AppendColumn(probability_, before, outcomes.probability, outcomes.size);
  AppendColumn(reward_, before, outcomes.reward, outcomes.size);
  AppendColumn(terminated_, before, outcomes.terminated, outcomes.size);
  AppendColumn(line_, before, outcomes.line, outcomes.size);
}

void OutcomeList::Clear() {
  next_.clear();
  probability_.clear();
  reward_.clear();
  terminated_.resize(0);
  line_.clear();
}

bool PaysPenalty(const Outcomes& outcomes, double penalty) {
  if (outcomes.reward == nullptr) return false;
  uint32_t penalties = 0;
  for (uint32_t i = 0; i < outcomes.size; ++i) {
    if (outcomes.reward[i] != penalty) continue;
    if (outcomes.probability[i] != 0) return true;
    ++penalties;
  }
  return penalties > 0 && penalties == outcomes.size;
}

bool CheckReward(const Place& place, double reward, double penalty, Faults& faults) {
  const std::string_view what = penalty < 0 ? "the reward" : "the cost";
  if (reward == -penalty) {
    faults.Add(place, "{} is {:+}; {:+} would mark the choice as unavailable, as {:+} does when {}",
               what, reward, penalty, reward, penalty < 0 ? "minimising" : "maximising");
    return false;
  }
  return faults.CheckNumber(place, what, reward);
}

bool CheckProbability(const Place& place, double probability, Faults& faults) {
  if (probability >= 0 && std::isfinite(probability)) return true;
  if (probability < 0) {
    faults.Add(place, "the probability {} is negative", probability);
  } else {
    faults.CheckNumber(place, "the probability", probability);
  }
  return false;
}

bool CheckNumbers(StateId state, const ChoiceInput& choice, const ChoiceRules& rules,
                  Faults& faults) {
  const uint64_t before = faults.count();
  const Outcomes& outcomes = choice.outcomes;
  Place place{choice.FirstLine(), state, choice.action};
  CheckReward(place, choice.reward, rules.penalty, faults);
  if (outcomes.size == 0) faults.Add(place, "the choice has no outcomes");
  for (uint32_t i = 0; i < outcomes.size; ++i) {
    const double probability = outcomes.probability[i];
    const double reward = outcomes.reward == nullptr ? 0 : outcomes.reward[i];
    // An outcome that cannot happen may say anything but NaN.
    if (probability == 0 && !std::isnan(reward)) continue;
    place.line = choice.LineOf(i);
    CheckProbability(place, probability, faults);
    CheckReward(place, reward, rules.penalty, faults);
    if (outcomes.next[i] >= rules.state_count) {
      faults.Add(place, "the next state is {}, but the states are numbered from 0 to {}",
                 outcomes.next[i], rules.state_count - 1);
    }
  }
  return faults.count() == before;
}

Balance Rebalance(std::span<double> probabilities, bool normalize, double& sum) {
  // What decimals of thirteen digits or more can be off by.
  constexpr double kDecimalRounding = 1e-12;
  sum = AccurateSum(probabilities);
  const double off = std::abs(sum - 1);
  const double rounding = static_cast<double>(probabilities.size()) * kRounding;
  if (off <= rounding + kRounding) return Balance::kExact;
  const bool near = off <= kSumTolerance + kDecimalRounding;
  if (!near && !(normalize && sum > 0 && std::isfinite(sum))) return Balance::kRefused;
  for (double& probability : probabilities) {
    probability = std::max(probability / sum, std::numeric_limits<double>::denorm_min());
  }
  return off <= rounding + kDecimalRounding ? Balance::kExact : Balance::kRescaled;
}

}  // namespace bellman
