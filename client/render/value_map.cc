#include "client/render/value_map.h"

#include <algorithm>

namespace bellman::render {
namespace {

constexpr std::array<Colour, 5> kRamp = {
    {{222, 96, 77}, {245, 176, 118}, {250, 241, 203}, {148, 207, 191}, {66, 148, 200}}};
constexpr Colour kWall = {52, 56, 64};
constexpr Colour kInfinitelyBad = {178, 178, 184};
constexpr Colour kInfinitelyGood = {176, 150, 226};

}  // namespace

ColourScale::ColourScale(std::span<const ValueMap> maps, bool minimize) : minimize_(minimize) {
  for (const ValueMap& map : maps) {
    for (const double value : map.values) {
      if (std::isfinite(value)) {
        low_ = std::min(low_, value);
        high_ = std::max(high_, value);
      }
    }
  }
  if (low_ > high_) {
    low_ = high_ = 0;
  }
}

Colour ColourScale::At(double value) const {
  if (std::isnan(value)) {
    return kWall;
  }
  if (std::isinf(value)) {
    return (value > 0) == minimize_ ? kInfinitelyBad : kInfinitelyGood;
  }
  // Halved, so that the differences cannot overflow.
  const double range = (high_ / 2) - (low_ / 2);
  const double share = range > 0 ? std::clamp(((value / 2) - (low_ / 2)) / range, 0.0, 1.0) : 0.5;
  const double place = (minimize_ ? 1 - share : share) * (kRamp.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(place), kRamp.size() - 2);
  const auto blend = [&](uint8_t Colour::* channel) {
    const double from = kRamp[stop].*channel;
    const double to = kRamp[stop + 1].*channel;
    return static_cast<uint8_t>(from + ((to - from) * (place - static_cast<double>(stop))));
  };
  return {blend(&Colour::red), blend(&Colour::green), blend(&Colour::blue)};
}

}  // namespace bellman::render
