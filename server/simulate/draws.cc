#include "server/simulate/draws.h"

#include <algorithm>

namespace bellman {

void AliasMaker::Make(std::span<const double> probabilities, Slot* slots) {
  const auto size = static_cast<uint32_t>(probabilities.size());
  if (mass_.size() < size) {
    mass_.resize(size);
    order_.resize(size);
  }
  // Entries that cannot fill a slot come first in the order, and the others last.
  uint32_t light = 0;
  uint32_t heavy = size;
  for (uint32_t i = 0; i < size; ++i) {
    mass_[i] = probabilities[i] * size;
    order_[light] = order_[heavy - 1] = i;
    const auto is_light = static_cast<uint32_t>(mass_[i] < 1);
    light += is_light;
    heavy -= 1 - is_light;
    slots[i] = {0, {i, i}};
  }
  // A heavy entry tops up light ones until it is light itself, and so joins the end of their queue.
  for (uint32_t next = 0; next < heavy && heavy < size; ++next) {
    const uint32_t entry = order_[next];
    const uint32_t donor = order_[heavy];
    const double threshold = std::min(mass_[entry] * 0x1p32 + 0.5, 0x1p32 - 1);
    slots[entry] = {static_cast<uint32_t>(threshold), {entry, donor}};
    mass_[donor] -= 1 - mass_[entry];
    heavy += static_cast<uint32_t>(mass_[donor] < 1);
  }
}

}  // namespace bellman
