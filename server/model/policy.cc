#include "server/model/policy.h"

#include <algorithm>
#include <span>

namespace bellman {

int32_t StageChanges::ChoiceAt(StateId state, uint32_t stage, int32_t first_choice) const {
  const std::span<const Change> own = Of(state);
  const auto later = std::ranges::upper_bound(own, stage, {}, &Change::stage);
  return later == own.begin() ? first_choice : (later - 1)->choice;
}

}  // namespace bellman
