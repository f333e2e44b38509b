// The radius of a component lies between its matrix's least and greatest row sums, one minus the
// leaks. Rescaling the states keeps the radius, and rescaling by the eigenvector makes those equal.
#include "server/analyze/spectral_radius.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/analyze/chain_solver.h"
#include "server/analyze/elimination.h"
#include "server/base/cancellation.h"
#include "server/base/status.h"

namespace bellman {
namespace {

constexpr double kPrecision = 1e-10;

Interval RowSums(const LinearSystem& system) {
  const auto [least, most] = std::ranges::minmax(system.leak);
  return {std::max(0.0, 1 - most), 1 - least};
}

// ratio(from, to) is the scale of `to` over that of `from`.
template <typename Ratio>
void Rescale(LinearSystem& system, const Ratio& ratio) {
  for (uint32_t row = 0; row < system.size(); ++row) {
    PollCancellation(row);
    double leak = system.leak[row];
    for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
      const double weight = system.weight[at] * ratio(row, system.column[at]);
      leak += system.weight[at] - weight;
      system.weight[at] = weight;
    }
    system.leak[row] = leak;
  }
}

void RescaleBy(const Vector& scale, LinearSystem& system) {
  Rescale(system, [&](uint32_t from, uint32_t to) { return scale[to] / scale[from]; });
}

// Rescales by the expected steps or, if it lowers the upper bound more, by an exponential of them:
// along a drift, that is how the eigenvector grows. The bound is convex in the exponent.
void RescaleBySteps(const Vector& steps, LinearSystem& system) {
  constexpr double kSteepest = 30;  // keeps the weights well within range
  LinearSystem best = system;
  RescaleBy(steps, best);
  double last_high = kInfinity;
  for (double rate = 4 / std::ranges::max(steps);; rate *= 2) {
    LinearSystem tilted = system;
    double steepest = 0;
    Rescale(tilted, [&](uint32_t from, uint32_t to) {
      const double exponent = rate * (steps[to] - steps[from]);
      steepest = std::max(steepest, std::abs(exponent));
      return std::exp(exponent);
    });
    const double high = RowSums(tilted).high;
    if (steepest > kSteepest || !(high < std::exchange(last_high, high) - kPrecision)) break;
    if (high < RowSums(best).high) best = std::move(tilted);
  }
  system = std::move(best);
}

// A step of the power method, shifted so that periodic components settle too.
void PowerStep(LinearSystem& system, const Interval& radius) {
  Vector scale(system.size());
  for (uint32_t row = 0; row < system.size(); ++row) {
    scale[row] = std::max(0.0, 1 - system.leak[row]) + radius.high / 4;
  }
  RescaleBy(scale, system);
}

// Noda's inverse iteration, each step of which is shifted to just above the upper bound.
class InverseIteration {
 public:
  explicit InverseIteration(const Control& control) : control_(control), solver_(control) {}

  bool Step(LinearSystem& system, const Interval& radius) {
    const double shift = 1 - radius.high - 1e-6 * (radius.high - radius.low) - kPrecision / 1000;
    const Vector leak = system.leak;
    for (double& shifted : system.leak) shifted -= shift;
    const std::optional<Vector> scale = Steps(system);
    system.leak = leak;
    if (!scale || std::ranges::min(*scale) <= 0) return false;
    RescaleBySteps(*scale, system);
    return true;
  }

  bool thin() const { return thin_; }

 private:
  std::optional<Vector> Steps(const LinearSystem& system) {
    const std::optional<Elimination> factors =
        thin_ ? Elimination::Of(system, ModestWork(system), control_, granted_) : std::nullopt;
    thin_ = factors.has_value();
    if (!factors) return solver_.Steps(system, 0.1);
    Vector steps(system.size(), 1.0);
    factors->Solve(steps);
    return steps;
  }

  const Control& control_;
  ChainSolver solver_;
  uint64_t granted_ = 0;
  bool thin_ = true;
};

// Stops early once the radius is known not to exceed `floor`.
Interval Narrow(LinearSystem& system, double floor, const Control& control) {
  constexpr int kPowerSteps = 8;  // between checks that they still pay
  const auto open = [&](const Interval& radius) {
    return radius.high > std::max(floor, radius.low) + kPrecision && !control.OutOfTime();
  };
  Interval radius = RowSums(system);
  for (double width = kInfinity; open(radius) && radius.high - radius.low < width / 2;) {
    width = radius.high - radius.low;
    for (int step = 0; step < kPowerSteps && open(radius); ++step) {
      PowerStep(system, radius);
      radius = RowSums(system);
    }
  }
  InverseIteration inverse(control);
  // A strong drift takes many steps that each gain little, which only a small component can afford.
  constexpr size_t kMostSteps = 500;
  size_t spare_work = 5'000'000;
  for (size_t step = 0; step < kMostSteps && open(radius) && inverse.Step(system, radius); ++step) {
    const Interval now = RowSums(system);
    const Interval before = std::exchange(radius, {std::max(radius.low, now.low), now.high});
    if (radius.high - radius.low < (before.high - before.low) / 2) continue;
    const size_t work = system.weight.size() * (inverse.thin() ? 1 : 10);
    if (work > spare_work) break;
    spare_work -= work;
  }
  return radius;
}

}  // namespace

absl::StatusOr<Interval> SpectralRadius(ChainComponents& chain, const Control& control) {
  const Components& components = chain.components();
  Interval radius;
  for (uint32_t component = 0; component < components.size(); ++component) {
    PollCancellation(component);
    if (chain.closed(component)) return Interval{1, 1};
    if (components[component].size() > 1) continue;
    const StateId state = components[component].front();
    const Row row = chain.row(state);
    double stay = 0;
    for (uint32_t i = 0; i < row.size; ++i) stay += row.next[i] == state ? row.probability[i] : 0;
    radius.low = radius.high = std::max(radius.high, stay);
  }
  for (uint32_t component = 0; component < components.size(); ++component) {
    if (components[component].size() == 1) continue;
    BELLMAN_ASSIGN_OR_RETURN(LinearSystem system, chain.Inner(component, control));
    const Interval own = Narrow(system, radius.low, control);
    constexpr double kRounding = kPrecision / 100;  // ample for that of the rescalings
    radius = {std::max(radius.low, own.low - kRounding),
              std::max(radius.high, own.high + kRounding)};
  }
  return Interval{std::min(radius.low, 1.0), std::min(radius.high, 1.0)};
}

}  // namespace bellman
