#include "server/solve/shape.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <vector>

#include "server/base/parallel.h"

namespace bellman {
namespace {

bool SpreadsFast(const Mdp& mdp, StateId start) {
  constexpr size_t kMany = 2000;
  constexpr size_t kMostEntries = 3 * kMany;
  absl::flat_hash_set<StateId> seen = {start};
  std::vector<StateId> layer = {start};
  size_t entries = 0;
  for (int moves = 0; moves < 10; ++moves) {
    std::vector<StateId> next_layer;
    for (const StateId state : layer) {
      if (state == mdp.end()) continue;
      const Choices choices = mdp.choices(state);
      for (uint32_t choice = 0; choice < std::min(choices.size(), 4U); ++choice) {
        const Row row = choices.row(choice);
        for (uint32_t i = 0; i < row.size; ++i) {
          if (seen.insert(row.next[i]).second) next_layer.push_back(row.next[i]);
          // In a lattice most moves lead to states already seen.
          if (seen.size() > kMany) return true;
          if (++entries > kMostEntries) return false;
        }
      }
    }
    layer = std::move(next_layer);
  }
  return false;
}

bool HasExits(const Mdp& mdp) {
  if (mdp.has_end_outcomes()) return true;
  for (const Block& block : mdp.blocks()) {
    const Buffer<uint32_t>& begin = block.moves->choice_begin;
    if (std::ranges::adjacent_find(begin) != begin.end()) return true;
  }
  const auto absorbing = [&](StateId state) {
    const Choices choices = mdp.choices(state);
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      if (choices.row(choice).size > 1 || choices.row(choice).next[0] != state) return false;
    }
    return true;
  };
  std::atomic<bool> found = false;
  ParallelRanges(mdp.state_count(), size_t{16} * kBlockStates, [&](size_t first, size_t last) {
    while (first < last && !absorbing(static_cast<StateId>(first))) ++first;
    if (first < last) found = true;
  });
  return found;
}

StateId Draw(Row row, double uniform) {
  constexpr uint32_t kLongestSearched = 128;
  if (row.size > kLongestSearched) return row.next[static_cast<uint32_t>(uniform * row.size)];
  uint32_t i = 0;
  while (i + 1 < row.size && (uniform -= row.probability[i]) > 0) ++i;
  return row.next[i];
}

// True also where there are too many choices or outcomes to search.
bool CanMove(const Mdp& mdp, StateId from, StateId to) {
  constexpr uint32_t kMostSeen = 32;
  if (mdp.terminal(from)) return false;
  const Choices choices = mdp.choices(from);
  for (uint32_t choice = 0; choice < std::min(choices.size(), kMostSeen); ++choice) {
    const Row row = choices.row(choice);
    if (row.size > kMostSeen || std::count(row.next, row.next + row.size, to) > 0) return true;
  }
  return choices.size() > kMostSeen;
}

}  // namespace

Shape SampleShape(const Mdp& mdp) {
  constexpr int kWalks = 32;
  constexpr size_t kWalkLength = 16;
  std::mt19937_64 random;
  const auto any_state = [&] { return static_cast<StateId>(random() % mdp.state_count()); };
  int scattered = 0;
  for (int trial = 0; trial < 3; ++trial) scattered += SpreadsFast(mdp, any_state()) ? 1 : 0;
  int moves = 0;
  int returns = 0;
  int reversible = 0;
  for (int walk = 0; walk < kWalks; ++walk) {
    std::vector<StateId> path = {any_state()};
    while (path.size() < kWalkLength && !mdp.terminal(path.back())) {
      const Choices choices = mdp.choices(path.back());
      const Row row = choices.row(random() % choices.size());
      const StateId next = Draw(row, static_cast<double>(random() >> 11) * 0x1p-53);
      returns += std::ranges::find(path, next) != path.end() ? 1 : 0;
      reversible += CanMove(mdp, next, path.back()) ? 1 : 0;
      ++moves;
      path.push_back(next);
    }
  }
  return {.scattered = scattered >= 2,
          .has_exits = HasExits(mdp),
          .diffusive = 4 * returns > moves,
          .one_way = 4 * reversible < moves};
}

}  // namespace bellman
