#include "server/solve/krylov_steps.h"

#include <algorithm>
#include <span>
#include <utility>

#include "server/linear/bicgstab.h"
#include "server/linear/vectors.h"

namespace bellman {
namespace {

// I - discount * P. Where nothing ends, adding a constant to the values does not change the span,
// so that slowest mode of all is projected out.
class ChainMatrix {
 public:
  explicit ChainMatrix(const Problem& chain)
      : unpaid_{chain.mdp, chain.discount, 0}, backup_(unpaid_) {
    if (!chain.mdp.has_end_outcomes() && chain.mdp.choice_count() == chain.mdp.state_count()) {
      ones_.assign(chain.mdp.state_count(), 1.0);
    }
  }

  void Multiply(const Values& x, Values& image) {
    backup_(x, image);
    Combine(-1, image, 1, x);
    Project(image);
  }

  void Project(Values& x) const {
    if (!ones_.empty()) AddScaled(-Dot(ones_, x) / static_cast<double>(ones_.size()), ones_, x);
  }

 private:
  const Problem unpaid_;
  Backup backup_;
  Vector ones_;
};

}  // namespace

int ImproveByBicgstab(Iterate& chain, double target, double most, const Run& run) {
  ChainMatrix matrix(chain.problem());
  Values residual(chain.values().size(), 0.0);
  Backup(chain.problem())(chain.values(), residual);
  AddScaled(-1, chain.values(), residual);
  matrix.Project(residual);
  double least = LargestMagnitude(residual);
  const double enough = std::max({target / 2, chain.Noise() / 4, 1e-12 * least});
  Values shadow = residual;
  Bicgstab search(std::move(residual), std::move(shadow), 0.7);
  const auto as_it_is = [&](const Values& wanted, Values& image) -> std::span<const double> {
    matrix.Multiply(wanted, image);
    return wanted;
  };
  Values best_step;
  int products = 1;
  for (; products < most && least > enough && !run.stopped(); ++products) {
    const double largest = search.Step(as_it_is);
    if (largest == kInfinity) break;
    if (largest < least) {
      least = largest;
      best_step = search.x();
    }
  }
  AddScaled(1, best_step, chain.mutable_values());
  return products;
}

}  // namespace bellman
