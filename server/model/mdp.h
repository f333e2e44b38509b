#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "server/base/buffer.h"
#include "server/model/rows.h"

namespace bellman {

// Block b holds the states from b * kBlockStates on. Offsets within a block have 32 bits; the
// number of blocks is what lets a model pass 2^32 transitions.
inline constexpr uint32_t kBlockShift = 10;
inline constexpr uint32_t kBlockStates = 1U << kBlockShift;

inline uint32_t BlockOf(StateId state) { return state >> kBlockShift; }
inline uint32_t InBlock(StateId state) { return state & (kBlockStates - 1); }
inline uint32_t BlockCount(StateId states) { return BlockOf(states + kBlockStates - 1); }

// The choices of a block's states, and where they lead.
struct BlockMoves {
  // State i of the block has choices [choice_begin[i], choice_begin[i + 1]); none if terminal.
  Buffer<uint32_t> choice_begin = Buffer<uint32_t>(1, 0);
  // Either the block has its own rows, one a choice,
  Rows rows;
  // or, if this is not empty, each choice names one of the model's shared rows.
  Buffer<uint32_t> shared_row;

  uint32_t state_count() const { return static_cast<uint32_t>(choice_begin.size() - 1); }
  uint32_t choice_count() const { return choice_begin.back(); }
};

// The expected reward of each of a block's choices: finite, in the user's own sign, and exactly 0
// where it is 0 to within the rounding of its own sum.
struct BlockRewards {
  explicit BlockRewards(Buffer<double> rewards);

  Buffer<double> reward;
  double lowest = 0;   // 0 with no choices
  double highest = 0;  // 0 with no choices
};

// A block's parts are immutable and shared by every model that has not changed them.
struct Block {
  std::shared_ptr<const BlockMoves> moves;
  std::shared_ptr<const BlockRewards> rewards;
};

// A view of one state's choices, numbered from 0.
class Choices {
 public:
  [[gnu::always_inline]] Choices(const Block& block, const Rows* shared_rows,
                                 uint32_t state_in_block)
      : first_(block.moves->choice_begin[state_in_block]),
        size_(block.moves->choice_begin[state_in_block + 1] - first_),
        reward_(block.rewards->reward.data()),
        shared_row_(block.moves->shared_row.empty() ? nullptr : block.moves->shared_row.data()),
        rows_(shared_row_ == nullptr ? &block.moves->rows : shared_rows) {}

  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // The number within the block of choice 0.
  uint32_t first() const { return first_; }
  double reward(uint32_t choice) const { return reward_[first_ + choice]; }
  Row row(uint32_t choice) const {
    return (*rows_)[shared_row_ == nullptr ? first_ + choice : shared_row_[first_ + choice]];
  }

 private:
  uint32_t first_;
  uint32_t size_;
  const double* reward_;
  const uint32_t* shared_row_;
  const Rows* rows_;
};

// The numbers of a decision process: all that a solver reads. Only available choices are here.
// Immutable, and cheap to copy.
class Mdp {
 public:
  Mdp() = default;
  // All blocks but the last are full, and all rows are sealed. `shared_rows` may be null.
  // `terminal_values` is null for all 0, or has an entry for each state: 0 unless it has no choice.
  Mdp(std::vector<Block> blocks, std::shared_ptr<const Rows> shared_rows,
      std::shared_ptr<const std::vector<double>> terminal_values);

  StateId state_count() const { return state_count_; }
  // The next state of an outcome that ends the episode: one past the last state, and worth 0.
  StateId end() const { return state_count_; }
  uint64_t choice_count() const { return first_choice_.back(); }
  // Entries held in memory, which counts a shared row once.
  uint64_t entry_count() const { return entry_count_; }

  Choices choices(StateId state) const {
    return {blocks_[BlockOf(state)], shared_rows_.get(), InBlock(state)};
  }
  // Whether the state has no choice. Also true of end().
  bool terminal(StateId state) const { return state == end() || choices(state).empty(); }
  // The model-wide number of the state's choice 0, for arrays with an entry for each choice.
  uint64_t first_choice(StateId state) const {
    const size_t block = BlockOf(state);
    return first_choice_[block] + blocks_[block].moves->choice_begin[InBlock(state)];
  }
  double terminal_value(StateId state) const {
    return terminal_values_ && state != end() ? (*terminal_values_)[state] : 0.0;
  }

  // Of all choices; 0 if there are none.
  double lowest_reward() const { return lowest_reward_; }
  double highest_reward() const { return highest_reward_; }
  uint32_t longest_row() const { return longest_row_; }
  // Whether some row leads to end().
  bool has_end_outcomes() const { return has_end_outcomes_; }

  const std::vector<Block>& blocks() const { return blocks_; }
  const std::shared_ptr<const Rows>& shared_rows() const { return shared_rows_; }
  const std::shared_ptr<const std::vector<double>>& terminal_values() const {
    return terminal_values_;
  }

  uint64_t MemoryBytes() const;

 private:
  std::vector<Block> blocks_;
  std::shared_ptr<const Rows> shared_rows_;
  std::shared_ptr<const std::vector<double>> terminal_values_;
  std::vector<uint64_t> first_choice_ = {0};
  StateId state_count_ = 0;
  uint64_t entry_count_ = 0;
  uint32_t longest_row_ = 0;
  bool has_end_outcomes_ = false;
  double lowest_reward_ = 0;
  double highest_reward_ = 0;
};

}  // namespace bellman
