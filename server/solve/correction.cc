#include "server/solve/correction.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "server/base/parallel.h"

namespace bellman {
namespace {

constexpr size_t kCorrectedTogether = size_t{1} << 15;

double TypicalChange(const Iterate& iterate) {
  constexpr size_t kSamples = 31;
  std::array<double, kSamples> changes = {};
  for (size_t i = 0; i < kSamples; ++i) {
    const size_t state = i * iterate.mdp().state_count() / kSamples;
    changes[i] = iterate.backed()[state] - iterate.values()[state];
  }
  std::ranges::nth_element(changes, changes.begin() + (kSamples / 2));
  return changes[kSamples / 2];
}

}  // namespace

Correction::Correction(Iterate& iterate)
    : iterate_(iterate),
      chain_(iterate.mdp(), iterate.problem().discount),
      endless_(!iterate.mdp().has_end_outcomes() &&
               std::ranges::count(iterate.choice(), kNoChoice) == 0),
      residual_(chain_.vector_size(), 0),
      change_(residual_),
      next_change_(residual_) {}

void Correction::Begin() {
  // Keeps changes that fade away from becoming subnormal numbers, which are slow.
  constexpr float kTrickle = 1e-15F;
  const Change change = iterate_.Greedy();
  chain_.Follow(iterate_.choice());
  level_ = endless_ ? TypicalChange(iterate_) : 0;
  unit_ = std::max(change.span(), std::numeric_limits<double>::min());
  levels_ = 1;
  ParallelRanges(iterate_.mdp().state_count(), kCorrectedTogether, [&](size_t first, size_t last) {
    const double* before = iterate_.values().data();
    const double* after = iterate_.backed().data();
    const double level = level_;
    const double scale = 1 / unit_;
    for (size_t state = first; state < last; ++state) {
      change_[state] = residual_[state] =
          static_cast<float>((after[state] - before[state] - level) * scale) + kTrickle;
    }
  });
}

double Correction::Sweep(int count) {
  SlicedChain::Range range{};
  for (int left = count; left > 0; --left) {
    chain_.Sweep(residual_.data(), change_.data(), next_change_.data(),
                 left == 1 ? &range : nullptr);
    std::swap(change_, next_change_);
    levels_ = 1 + (iterate_.problem().discount * levels_);
  }
  return unit_ * (range.highest - range.lowest);
}

double Correction::Noise() const {
  return std::max(iterate_.Noise() / 2, std::numeric_limits<float>::epsilon() * levels_ * unit_);
}

void Correction::Apply() {
  const int32_t* choice = iterate_.choice().data();
  double* values = iterate_.mutable_values().data();
  ParallelRanges(iterate_.mdp().state_count(), kCorrectedTogether, [&](size_t first, size_t last) {
    const double shared = level_ * levels_;
    const double unit = unit_;
    for (size_t state = first; state < last; ++state) {
      values[state] += choice[state] == kNoChoice ? 0 : shared + (unit * change_[state]);
    }
  });
}

}  // namespace bellman
