// The entries of a Cassandra file, kept as they were written: wildcards are expanded only a row
// at a time, and a later entry overwrites an earlier one cell by cell.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace bellman::formats {

// The index "*".
inline constexpr uint32_t kAny = UINT32_MAX;

// The cells of a row that are not 0, by ascending column.
using SparseCells = std::vector<std::pair<uint32_t, double>>;

// A row of probabilities for each action and state: T or O.
class RowRules {
 public:
  // What a whole row is set to.
  struct Fill {
    double value = 0;                    // In every column;
    bool identity = false;               // or 1 in the state's own;
    const SparseCells* cells = nullptr;  // or these.
  };

  // Any index may be kAny, but not `column`.
  void SetRow(uint32_t action, uint32_t state, Fill fill, uint32_t line);
  void SetCell(uint32_t action, uint32_t state, uint32_t column, double value, uint32_t line);

  // No fewer than the cells that Expand has to look at.
  uint64_t Work(uint32_t action, uint32_t state, uint32_t columns) const;

  // Sets `row`, and returns the line of the last entry that touched it; 0 if none did.
  uint32_t Expand(uint32_t action, uint32_t state, uint32_t columns, SparseCells& row) const;

 private:
  struct Cell {
    uint32_t column;
    uint64_t order;
    double value;
  };
  // The entries with one pair of indices: the last that set the whole row, and those after it.
  struct Entries {
    Fill fill;
    uint64_t fill_order = 0;
    std::vector<Cell> cells;
    uint32_t last_line = 0;
  };

  // The entries that apply to a row, those with the latest fill first.
  std::array<const Entries*, 4> Matching(uint32_t action, uint32_t state) const;

  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Entries> entries_;
  uint64_t order_ = 0;
};

// A reward for each action, state, next state and observation.
class RewardRules {
 public:
  using Key = std::array<uint32_t, 4>;

  void Set(const Key& pattern, double reward);
  double At(const Key& key) const;
  bool depends_on_observation() const { return depends_on_observation_; }

 private:
  absl::flat_hash_map<Key, std::pair<uint64_t, double>> entries_;  // Order and reward.
  std::vector<Key> shapes_;  // Each way that the patterns place wildcards: kAny or 0.
  uint64_t order_ = 0;
  bool depends_on_observation_ = false;
};

}  // namespace bellman::formats
