#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/control.h"
#include "server/graph/components.h"
#include "server/linear/system.h"
#include "server/model/mdp.h"

namespace bellman {

// A policy's Markov chain, and its strongly connected components.
class ChainComponents {
 public:
  explicit ChainComponents(Mdp chain);

  const Mdp& chain() const { return chain_; }
  // Of a state that is not terminal.
  Row row(StateId state) const { return chain_.choices(state).row(0); }
  const Components& components() const { return components_; }
  // Whether nothing leads out of the component.
  bool closed(uint32_t component) const { return closed_[component] != 0; }

  // The moves between a component's states, numbered in their order there. The leaks are the
  // chances of leaving it. Makes sure first that `control` has granted room to work on the result.
  absl::StatusOr<LinearSystem> Inner(uint32_t component, const Control& control);

 private:
  Mdp chain_;
  Components components_;
  std::vector<uint8_t> closed_;
  Buffer<uint32_t> place_;  // of each state, within its component
  uint64_t granted_bytes_ = 0;
};

}  // namespace bellman
