#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "server/base/control.h"
#include "server/model/policy.h"
#include "server/solve/problem.h"

namespace bellman {

// What a backup did, as computed. Terminal states and the end count, with a change of 0. If any
// value is not finite, the range and the magnitude are infinite.
struct Change {
  double lowest = kInfinity;
  double highest = -kInfinity;
  double magnitude = 0;   // the largest size of a value, before or after
  uint64_t switched = 0;  // states that changed choice

  double span() const { return highest - lowest; }
  double largest() const { return std::max(highest, -lowest); }
};

struct BackupOptions {
  // If set, each state keeps its choice if that is within `slack` of the best, and otherwise takes
  // the first that is. It may start as kNoChoice.
  ChoiceVector* choice = nullptr;
  double slack = 0;
  double relative_slack = 0;  // more, as a share of the size of the state's best Q value
  // If set, receives how far each choice is behind its state's best.
  Buffer<float>* gaps = nullptr;
  // Spares the products when all values are 0.
  bool values_are_zero = false;
};

// The Bellman operator T of one problem, which must outlive it. Threaded and vectorised, with the
// same bits at any thread count.
class Backup {
 public:
  // Consecutive states of one block, few enough for their Q values to stay in the nearest cache.
  struct Tile {
    StateId first;
    uint32_t states;
    bool one_choice_each;
  };
  // Only a tile of one state has more choices than this.
  static constexpr uint32_t kTileChoices = 2048;

  explicit Backup(const Problem& problem);

  // backed = T values. Both are sized as Values are.
  Change operator()(const Values& values, Values& backed, const BackupOptions& options = {});

 private:
  void MultiplySharedRows(const Values& values);

  const Problem& problem_;
  bool threaded_;
  std::vector<Tile> tiles_;
  std::vector<Change> changes_;
  Buffer<double> shared_products_;
};

}  // namespace bellman
