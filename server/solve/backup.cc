#include "server/solve/backup.h"

#include <algorithm>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"
#include "server/linear/multiply.h"
#include "server/solve/backup_kernel.h"

namespace bellman {
namespace {

// Below this many transitions, waking other threads costs more than it saves.
constexpr double kThreadedCost = 60'000;
constexpr size_t kTaskEntries = 32'768;

void CutTiles(const BlockMoves& moves, StateId first_state, std::vector<Backup::Tile>& tiles) {
  const uint32_t row_length =
      std::max(moves.rows.entry_count() / std::max(moves.rows.size(), 1U), 1U);
  const uint32_t most = std::min<uint32_t>(Backup::kTileChoices, kTaskEntries / row_length);
  const uint32_t* begin = moves.choice_begin.data();
  for (uint32_t first = 0; first < moves.state_count();) {
    const uint32_t* over = std::upper_bound(begin + first + 1, begin + moves.state_count() + 1,
                                            uint64_t{begin[first]} + most);
    const uint32_t last = std::max(static_cast<uint32_t>(over - begin - 1), first + 1);
    const bool one_each = begin[last] - begin[first] == last - first &&
                          std::adjacent_find(begin + first, begin + last + 1) == begin + last + 1;
    tiles.push_back({first_state + first, last - first, one_each});
    first = last;
  }
}

}  // namespace

Backup::Backup(const Problem& problem)
    : problem_(problem), threaded_(BackupCost(problem.mdp) >= kThreadedCost) {
  StateId first_state = 0;
  for (const Block& block : problem.mdp.blocks()) {
    CutTiles(*block.moves, first_state, tiles_);
    first_state += block.moves->state_count();
  }
  changes_.resize(tiles_.size());
  if (problem.mdp.shared_rows()) shared_products_.resize(problem.mdp.shared_rows()->size());
}

void Backup::MultiplySharedRows(const Values& values) {
  const Rows& rows = *problem_.mdp.shared_rows();
  const size_t grain = 1 + (kTaskEntries * rows.size() / rows.entry_count());
  ParallelRanges(rows.size(), grain, [&](size_t first, size_t last) {
    MultiplyRows(rows, static_cast<uint32_t>(first), static_cast<uint32_t>(last), values.data(),
                 &shared_products_[first]);
  });
}

Change Backup::operator()(const Values& values, Values& backed, const BackupOptions& options) {
  if (options.gaps != nullptr) options.gaps->resize(problem_.mdp.choice_count());
  if (!shared_products_.empty() && !options.values_are_zero) MultiplySharedRows(values);
  ParallelRanges(tiles_.size(), threaded_ ? 1 : tiles_.size() + 1, [&](size_t first, size_t last) {
    for (size_t tile = first; tile < last; ++tile) {
      changes_[tile] = BackUpTile(problem_, tiles_[tile], values.data(), shared_products_.data(),
                                  backed.data(), options);
    }
  });
  Change total;
  if (problem_.mdp.has_end_outcomes() || tiles_.empty()) total.lowest = total.highest = 0;
  for (const Change& change : changes_) {
    total.lowest = std::min(total.lowest, change.lowest);
    total.highest = std::max(total.highest, change.highest);
    total.magnitude = std::max(total.magnitude, change.magnitude);
    total.switched += change.switched;
  }
  return total;
}

}  // namespace bellman
