// Keeping the outcomes of unavailable choices, so that a new reward can bring them back.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "server/model/block_writer.h"
#include "server/model/model_block.h"
#include "server/model/row_table.h"

namespace bellman {

// Takes a block's unavailable choices in order, and keeps those whose outcomes are valid.
class Parking {
 public:
  explicit Parking(const ChoiceRules& rules) : end_(rules.state_count), writer_(rules, ignored_) {}

  void Add(StateId state, uint32_t position, Outcomes outcomes);
  void Add(StateId state, uint32_t position, const StoredChoice& choice);

  // Ends the block. Null if it has nothing parked.
  std::shared_ptr<const ParkedChoices> Close();

  uint64_t MemoryBytes() const { return rows_ ? rows_->MemoryBytes() + writer_.MemoryBytes() : 0; }

 private:
  void MoveTo(StateId state);

  StateId end_;
  Faults ignored_;  // an unavailable choice may say anything
  BlockWriter writer_;
  std::optional<RowTable> rows_;  // while a block is open
};

// The choice that is parked for a position in a state's list, if any.
std::optional<StoredChoice> FindParked(const ModelBlock& block, StateId state, uint32_t position);

}  // namespace bellman
