#pragma once

#include <cstdint>
#include <span>

#include "server/simulate/episode_rules.h"
#include "server/simulate/move_table.h"

namespace bellman {

struct Episode {
  enum class Fate : uint8_t {
    kUnfinished,  // the time limit came first
    kEnded,
    kPlayedOut,  // to the horizon
    kCut,        // at the step cap
    kIdle,       // also at the cap, but no later move could have changed its return
  };

  double value;
  uint64_t moves;
  StateId last_state;
  Fate fate;
};

// Plays the episodes from number `first` on, many at a time so that their waits for memory overlap.
// Stops early at the time limit; may throw Cancelled.
void PlayEpisodes(const EpisodeRules& rules, const PolicyView& policy, const MoveTable& table,
                  uint64_t first, std::span<Episode> episodes, const Control& control);

}  // namespace bellman
