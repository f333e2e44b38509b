#include "server/solve/refinement.h"

#include <algorithm>
#include <span>
#include <utility>

#include "server/base/parallel.h"
#include "server/model/mdp_writer.h"

namespace bellman {
namespace {

// The row's mean of `values`, as if its probabilities summed to exactly 1.
Wide Expectation(Row row, const std::vector<Wide>& values) {
  Wide sum;
  Wide excess{-1};
  for (uint32_t i = 0; i < row.size; ++i) {
    sum = sum + (values[row.next[i]] * row.probability[i]);
    excess = excess + Wide{row.probability[i]};
  }
  return sum - (sum * (excess.high / (1 + excess.high)));
}

}  // namespace

Refinement::Refinement(Problem problem, bool mixed)
    : problem_(std::move(problem)), mixed_(mixed), base_(size_t{problem_.mdp.end()} + 1) {}

void Refinement::Add(const Values& values) {
  for (size_t state = 0; state < base_.size(); ++state)
    base_[state] = base_[state] + Wide{values[state]};
}

Problem Refinement::Remainder(double offset) const {
  const Mdp& mdp = problem_.mdp;
  std::vector<Wide> shared(mdp.shared_rows() ? mdp.shared_rows()->size() : 0);
  ParallelRanges(shared.size(), 256, [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row)
      shared[row] = Expectation((*mdp.shared_rows())[row], base_);
  });
  const auto write = [&](StateId state, double* rewards) {
    const Choices choices = mdp.choices(state);
    const Buffer<uint32_t>& shared_row = mdp.blocks()[BlockOf(state)].moves->shared_row;
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      const Wide expected = shared_row.empty() ? Expectation(choices.row(choice), base_)
                                               : shared[shared_row[choices.first() + choice]];
      const Wide paid = Wide::Sum(problem_.sign * choices.reward(choice), -offset);
      rewards[choice] = ((expected * problem_.discount) - base_[state] + paid).high;
    }
  };
  double magnitude = std::abs(offset);
  for (const Wide& value : base_) magnitude = std::max(magnitude, std::abs(value.high));
  const double operations = (4.0 * mdp.longest_row()) + 12;
  return {.mdp = WithRewards(mdp, write),
          .discount = problem_.discount,
          .sign = 1,
          .reward_error = (8 * operations * kUnitRoundoff * kUnitRoundoff * magnitude) +
                          (mixed_ ? MixingError() : 0)};
}

// A row that sums to 1 either way can move its mean only in proportion to the range of the values.
double Refinement::MixingError() const {
  const Mdp& mdp = problem_.mdp;
  const std::span states(base_.data(), size_t{mdp.end()} + (mdp.has_end_outcomes() ? 1 : 0));
  const auto [lowest, highest] = std::ranges::minmax(states, {}, &Wide::high);
  const double roundings = 3 + (mdp.longest_row() / 512.0);
  return roundings * kUnitRoundoff * (highest.high - lowest.high + RewardScale(mdp));
}

Values Refinement::Total(const Values& values) const {
  Values total = values;
  for (size_t state = 0; state < base_.size(); ++state) {
    total[state] = (base_[state] + Wide{values[state]}).high;
  }
  return total;
}

}  // namespace bellman
