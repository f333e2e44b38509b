#pragma once

#include <absl/functional/function_ref.h>

#include <span>

#include "server/linear/vectors.h"

namespace bellman {

// Van der Vorst's BiCGSTAB for A x = b, from x = 0. The caller decides when to stop.
class Bicgstab {
 public:
  // Returns a step whose image is roughly `wanted`, or `wanted` itself, and sets image = A step.
  using Propose = absl::FunctionRef<std::span<const double>(const Vector& wanted, Vector& image)>;

  // Residuals are kept orthogonal to `shadow`. A `least_cosine` above 0 keeps every second step
  // from vanishing on the complex eigenvalues of a chain that cycles (Sleijpen and van der Vorst).
  Bicgstab(Vector right_side, Vector shadow, double least_cosine);

  // Takes one step, and returns the size of the residual's largest entry: infinite on a breakdown,
  // after which x is of no use.
  double Step(Propose propose);

  const Vector& x() const { return x_; }

 private:
  double SmoothingLength() const;

  Vector residual_;
  Vector shadow_;
  double least_cosine_;
  Vector x_;
  Vector direction_;
  Vector direction_image_;
  Vector residual_image_;
  double rho_;
  double alpha_ = 0;
  bool smoothing_ = false;  // whether the next step is along the residual
};

}  // namespace bellman
