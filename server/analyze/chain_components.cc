#include "server/analyze/chain_components.h"

#include <utility>

#include "server/base/cancellation.h"
#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/model/job_memory.h"

namespace bellman {

ChainComponents::ChainComponents(Mdp chain)
    : chain_(std::move(chain)),
      components_(StrongComponents(chain_)),
      closed_(components_.size()),
      place_(chain_.state_count()) {
  for (uint32_t component = 0; component < components_.size(); ++component) {
    closed_[component] = IsClosed(chain_, components_, component) ? 1 : 0;
    uint32_t place = 0;
    for (const StateId state : components_[component]) place_[state] = place++;
  }
}

absl::StatusOr<LinearSystem> ChainComponents::Inner(uint32_t component, const Control& control) {
  const std::span<const StateId> states = components_[component];
  uint64_t entries = 0;
  for (const StateId state : states) entries += row(state).size;
  // Three copies of the system, and a dozen vectors.
  const uint64_t bytes = 36 * entries + 192 * states.size();
  BELLMAN_RETURN_IF_ERROR(
      CheckLimit(entries + 2 * states.size(), UINT32_MAX, "moves in a component"));
  if (bytes > granted_bytes_) {
    BELLMAN_RETURN_IF_ERROR(ReserveFor("the analysis", bytes - granted_bytes_, control));
    granted_bytes_ = bytes;
  }

  LinearSystem system;
  system.begin.reserve(states.size() + 1);
  system.leak.reserve(states.size());
  system.column.reserve(entries);
  system.weight.reserve(entries);
  for (const StateId state : states) {
    PollCancellation(system.size());
    const Row moves = row(state);
    double leak = 0;
    for (uint32_t i = 0; i < moves.size; ++i) {
      if (components_.of[moves.next[i]] != component) {
        leak += moves.probability[i];
      } else if (moves.next[i] != state) {
        system.column.push_back(place_[moves.next[i]]);
        system.weight.push_back(moves.probability[i]);
      }
    }
    system.EndRow(leak);
  }
  return system;
}

}  // namespace bellman
