#include "client/cli/progress.h"

#include "client/render/numbers.h"

namespace bellman::cli {

constexpr double kUsualTolerance = 1e-6;

CallProgress::CallProgress(std::string_view activity, const v1::Limits& limits)
    : bar_(activity), tolerance_(limits.has_tolerance() ? limits.tolerance() : kUsualTolerance) {}

void CallProgress::Show(const v1::Progress& progress) {
  const double bound = progress.error_bound();
  const bool bounded = std::isfinite(bound) && bound > 0;
  std::optional<double> fraction;
  if (progress.has_fraction()) {
    fraction = progress.fraction();
  } else if (bounded) {
    first_bound_ = std::isfinite(first_bound_) ? std::max(first_bound_, bound) : bound;
    fraction = std::log(first_bound_ / bound) / std::log(first_bound_ / tolerance_);
  }
  std::string detail = render::FormatSeconds(progress.seconds());
  if (bounded) {
    detail = "bound " + render::FormatBound(bound) + ", " + detail;
  } else if (!fraction) {
    detail = "no bound yet, " + detail;
  }
  bar_.Show(fraction, detail);
}

}  // namespace bellman::cli
