#include "server/linear/bicgstab.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/base/control.h"

namespace bellman {

Bicgstab::Bicgstab(Vector right_side, Vector shadow, double least_cosine)
    : residual_(std::move(right_side)),
      shadow_(std::move(shadow)),
      least_cosine_(least_cosine),
      x_(residual_.size(), 0.0),
      direction_(residual_),
      direction_image_(x_),
      residual_image_(x_),
      rho_(Dot(shadow_, residual_)) {}

double Bicgstab::Step(Propose propose) {
  const bool smoothing = std::exchange(smoothing_, !smoothing_);
  Vector& image = smoothing ? residual_image_ : direction_image_;
  const std::span<const double> step = propose(smoothing ? residual_ : direction_, image);
  const double length = smoothing ? SmoothingLength() : rho_ / Dot(shadow_, image);
  if (!std::isfinite(length)) return kInfinity;
  AddScaled(length, step, x_);
  AddScaled(-length, image, residual_);
  if (smoothing) {
    const double last_rho = std::exchange(rho_, Dot(shadow_, residual_));
    if (!std::isfinite(rho_)) return kInfinity;
    AddScaled(-length, direction_image_, direction_);
    Combine(rho_ / last_rho * alpha_ / length, direction_, 1, residual_);
  } else {
    alpha_ = length;
  }
  return LargestMagnitude(residual_);
}

double Bicgstab::SmoothingLength() const {
  const double along = Dot(residual_, residual_image_);
  const double image_norm2 = Dot(residual_image_, residual_image_);
  const double least = least_cosine_ * std::sqrt(Dot(residual_, residual_) * image_norm2);
  return std::copysign(std::max(std::abs(along), least), along) / image_norm2;
}

}  // namespace bellman
