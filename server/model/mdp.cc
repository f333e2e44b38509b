#include "server/model/mdp.h"

#include <utility>

namespace bellman {

BlockRewards::BlockRewards(Buffer<double> rewards) : reward(std::move(rewards)) {
  if (reward.empty()) return;
  double low = reward[0];
  double high = reward[0];
  for (const double value : reward) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  lowest = low;
  highest = high;
}

Mdp::Mdp(std::vector<Block> blocks, std::shared_ptr<const Rows> shared_rows,
         std::shared_ptr<const std::vector<double>> terminal_values)
    : blocks_(std::move(blocks)),
      shared_rows_(std::move(shared_rows)),
      terminal_values_(std::move(terminal_values)) {
  StateId highest_next = 0;
  if (shared_rows_) {
    highest_next = shared_rows_->highest_next;
    entry_count_ = shared_rows_->entry_count();
    longest_row_ = shared_rows_->longest;
  }
  for (const auto& [moves, rewards] : blocks_) {
    if (moves->choice_count() > 0) {
      const bool first = choice_count() == 0;
      lowest_reward_ = first ? rewards->lowest : std::min(lowest_reward_, rewards->lowest);
      highest_reward_ = first ? rewards->highest : std::max(highest_reward_, rewards->highest);
    }
    state_count_ += moves->state_count();
    first_choice_.push_back(choice_count() + moves->choice_count());
    entry_count_ += moves->rows.entry_count();
    longest_row_ = std::max(longest_row_, moves->rows.longest);
    highest_next = std::max(highest_next, moves->rows.highest_next);
  }
  has_end_outcomes_ = highest_next == end();
}

uint64_t Mdp::MemoryBytes() const {
  uint64_t bytes = shared_rows_ ? shared_rows_->MemoryBytes() : 0;
  if (terminal_values_) bytes += sizeof(double) * terminal_values_->size();
  for (const auto& [moves, rewards] : blocks_) {
    bytes += moves->rows.MemoryBytes() + sizeof(double) * rewards->reward.capacity() +
             sizeof(uint32_t) * (moves->choice_begin.capacity() + moves->shared_row.capacity());
  }
  return bytes;
}

}  // namespace bellman
