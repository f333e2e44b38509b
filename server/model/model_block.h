// A block of the Mdp, with all that solvers have no use for.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "server/base/buffer.h"
#include "server/model/mdp.h"

namespace bellman {

// For some of a block's choices, a value for each entry of the row.
template <typename T>
struct RowNotes {
  Buffer<uint32_t> begin;  // choice c has [begin[c], begin[c + 1]), which may be empty
  Buffer<T> values;
};

// Empty if `notes` is null.
template <typename T>
std::span<const T> NotesOf(const std::shared_ptr<const RowNotes<T>>& notes, uint32_t choice) {
  if (!notes) return {};
  const T* const values = notes->values.data();
  return {values + notes->begin[choice], values + notes->begin[choice + 1]};
}

// A block's choices as the user listed them, unavailable ones included.
struct Listing {
  // These two are empty if every choice is available.
  Buffer<uint32_t> begin;     // state i lists [begin[i], begin[i + 1])
  Buffer<uint32_t> position;  // of each available choice
  // Of each listed choice. Empty if that is always its position.
  Buffer<uint32_t> action;
};

struct ParkedChoices;

struct ModelBlock {
  Block numbers;
  // Each of these is null if it has nothing to say.
  std::shared_ptr<const Listing> listing = {};
  std::shared_ptr<const RowNotes<double>> outcome_rewards = {};  // of rows that pay unevenly
  std::shared_ptr<const RowNotes<StateId>> arrivals = {};        // of rows that may end the episode
  std::shared_ptr<const ParkedChoices> parked = {};

  uint64_t transition_count = 0;
  uint32_t terminal_count = 0;  // walls and dead ends apart

  uint32_t state_count() const { return numbers.moves->state_count(); }
  uint32_t available_count() const { return numbers.moves->choice_count(); }
  bool all_available() const { return !listing || listing->begin.empty(); }
  uint32_t listed_count() const {
    return all_available() ? available_count() : listing->begin.back();
  }
  void ForEachPart(absl::FunctionRef<void(const void* part, uint64_t bytes)> visit) const;
  uint64_t MemoryBytes() const;
};

// A block's unavailable choices, out of the solvers' way. Their "actions" are their positions in
// the block's own lists. The states stop at the last that has one.
struct ParkedChoices {
  ModelBlock block;
  std::shared_ptr<const Rows> rows;  // which they share
};

// A view of the choices that one state lists.
class ListedChoices {
 public:
  ListedChoices(const ModelBlock& block, uint32_t state_in_block);

  uint32_t size() const { return size_; }
  uint32_t available() const { return available_; }
  // The number within the block of choice 0.
  uint32_t first_choice() const { return first_choice_; }

  uint32_t action(uint32_t position) const {
    return action_ == nullptr ? position : action_[position];
  }
  uint32_t position(uint32_t choice) const {
    return position_ == nullptr ? choice : position_[choice];
  }
  // The choice at a position, if it is available.
  std::optional<uint32_t> ChoiceAt(uint32_t position) const;
  // The first position, from `from` on, that has this action.
  std::optional<uint32_t> Find(uint32_t action, uint32_t from = 0) const;

 private:
  uint32_t first_choice_;
  uint32_t available_;
  uint32_t size_;
  const uint32_t* position_ = nullptr;
  const uint32_t* action_ = nullptr;
};

}  // namespace bellman
