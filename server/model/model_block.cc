#include "server/model/model_block.h"

#include <algorithm>

namespace bellman {

void ModelBlock::ForEachPart(absl::FunctionRef<void(const void*, uint64_t)> visit) const {
  const auto bytes = [](const auto&... column) {
    return (... + (sizeof(column[0]) * column.capacity()));
  };
  const auto part = [&](const auto& held, uint64_t arrays) {
    visit(held.get(), sizeof(*held) + arrays);
  };
  const auto& [moves, rewards] = numbers;
  part(moves, moves->rows.MemoryBytes() + bytes(moves->choice_begin, moves->shared_row));
  part(rewards, bytes(rewards->reward));
  if (listing) part(listing, bytes(listing->begin, listing->position, listing->action));
  if (outcome_rewards)
    part(outcome_rewards, bytes(outcome_rewards->begin, outcome_rewards->values));
  if (arrivals) part(arrivals, bytes(arrivals->begin, arrivals->values));
  if (parked) part(parked, parked->block.MemoryBytes() + parked->rows->MemoryBytes());
}

uint64_t ModelBlock::MemoryBytes() const {
  uint64_t total = 0;
  ForEachPart([&](const void*, uint64_t bytes) { total += bytes; });
  return total;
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
