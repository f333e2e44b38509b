#include "server/model/model_block.h"

#include <algorithm>

namespace bellman {

uint64_t ModelBlock::MemoryBytes() const {
  const BlockMoves& moves = *numbers.moves;
  uint64_t words = moves.choice_begin.capacity() + moves.shared_row.capacity();
  if (listing) {
    words += listing->begin.capacity() + listing->position.capacity() + listing->action.capacity();
  }
  return sizeof(uint32_t) * words + moves.rows.MemoryBytes() +
         sizeof(double) * numbers.rewards->reward.capacity() +
         (outcome_rewards ? outcome_rewards->MemoryBytes() : 0) +
         (arrivals ? arrivals->MemoryBytes() : 0) + (parked ? parked->MemoryBytes() : 0);
}

ListedChoices::ListedChoices(const ModelBlock& block, uint32_t state_in_block)
    : first_choice_(block.numbers.moves->choice_begin[state_in_block]),
      available_(block.numbers.moves->choice_begin[state_in_block + 1] - first_choice_),
      size_(available_) {
  if (!block.listing) return;
  const Listing& listing = *block.listing;
  uint32_t first_listed = first_choice_;
  if (!listing.begin.empty()) {
    first_listed = listing.begin[state_in_block];
    size_ = listing.begin[state_in_block + 1] - first_listed;
    position_ = listing.position.data() + first_choice_;
  }
  if (!listing.action.empty()) action_ = listing.action.data() + first_listed;
}

std::optional<uint32_t> ListedChoices::ChoiceAt(uint32_t position) const {
  if (available_ == size_) return position;
  const uint32_t* const last = position_ + available_;
  const uint32_t* const found = std::lower_bound(position_, last, position);
  if (found == last || *found != position) return std::nullopt;
  return static_cast<uint32_t>(found - position_);
}

std::optional<uint32_t> ListedChoices::Find(uint32_t action, uint32_t from) const {
  if (action_ == nullptr) {
    return action >= from && action < size_ ? std::optional(action) : std::nullopt;
  }
  const uint32_t* const found = std::find(action_ + from, action_ + size_, action);
  if (found == action_ + size_) return std::nullopt;
  return static_cast<uint32_t>(found - action_);
}

}  // namespace bellman
