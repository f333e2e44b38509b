#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>

#include "server/base/buffer.h"
#include "server/simulate/draws.h"
#include "server/simulate/episode_rules.h"

namespace bellman {

// A policy's moves, laid out so that a step reads one node and one slot.
struct MoveTable {
  // In `size`: the state has several choices, and a node in `options` for each.
  static constexpr uint32_t kSeveral = 1U << 31;
  // In `first`, where `size` is 0.
  static constexpr uint32_t kStops = 0;
  static constexpr uint32_t kIdles = 1;  // for ever, for nothing: there is no need to play it out

  // A choice has slots [first, first + size), whose results are next states, or the number of
  // states plus the arrival where the episode ends.
  // A state that stops has a size of 0, and is worth `reward`.
  // A stochastic state's slots have options as their results. A state that changes its choice with
  // the stage has options from `first` on, one more than it has changes.
  struct Node {
    uint32_t first;
    uint32_t size;
    double reward;
  };

  Buffer<Node> states;
  Buffer<Node> options;
  Buffer<Slot> slots;
  // What each slot's results pay on top of the node's reward. Empty if that is always 0.
  Buffer<std::array<double, 2>> paid;
};

// Asks `control` for the memory.
absl::StatusOr<MoveTable> MakeMoveTable(const EpisodeRules& rules, const PolicyView& policy,
                                        const Control& control);

}  // namespace bellman
