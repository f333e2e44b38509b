#include "server/solve/bicgstab.h"

#include <algorithm>
#include <cmath>
#include <span>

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

// The least-residual length of the second half step, kept from vanishing on the complex
// eigenvalues of a chain that cycles (Sleijpen and van der Vorst).
double SmoothingLength(const Values& residual, const Values& image) {
  const double along = Dot(residual, image);
  const double image_norm2 = Dot(image, image);
  const double least = 0.7 * std::sqrt(Dot(residual, residual) * image_norm2);
  return std::copysign(std::max(std::abs(along), least), along) / image_norm2;
}

}  // namespace

int ImproveByBicgstab(Iterate& chain, double target, double most, const Run& run) {
  const size_t size = chain.values().size();
  ChainMatrix matrix(chain.problem());
  Values residual(size, 0.0);
  Backup(chain.problem())(chain.values(), residual);
  AddScaled(-1, chain.values(), residual);
  matrix.Project(residual);
  Values shadow = residual;
  Values direction = residual;
  Values image(size, 0.0);
  Values smoothed(size, 0.0);
  Values step(size, 0.0);
  Values best_step;
  double least = LargestMagnitude(residual);
  const double enough = std::max({target / 2, chain.Noise() / 4, 1e-12 * least});
  double rho = Dot(shadow, residual);
  int products = 1;
  for (; products < most && least > enough && !run.stopped(); products += 2) {
    matrix.Multiply(direction, image);
    const double alpha = rho / Dot(shadow, image);
    AddScaled(alpha, direction, step);
    AddScaled(-alpha, image, residual);
    matrix.Multiply(residual, smoothed);
    const double omega = SmoothingLength(residual, smoothed);
    AddScaled(omega, residual, step);
    AddScaled(-omega, smoothed, residual);
    const double next_rho = Dot(shadow, residual);
    if (!std::isfinite(next_rho)) break;
    if (const double largest = LargestMagnitude(residual); largest < least) {
      least = largest;
      best_step = step;
    }
    AddScaled(-omega, image, direction);
    Combine(next_rho / rho * alpha / omega, direction, 1, residual);
    rho = next_rho;
  }
  AddScaled(1, best_step, chain.mutable_values());
  return products;
}

}  // namespace bellman
