#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "server/model/choice_input.h"
#include "server/model/faults.h"
#include "server/model/model_block.h"
#include "server/model/row_table.h"

namespace bellman {

// A choice of a finished block.
struct StoredChoice {
  const ModelBlock* block;
  const Rows* shared_rows;
  uint32_t number;  // within the block
  // Whether the table that it is copied to has the shared rows under the same numbers.
  bool keeps_shared_row = false;
};

// Checks choices, state by state, and stores them in blocks of exact size. Every choice of every
// model passes through here. A faulty one is reported, and listed as unavailable.
class BlockWriter {
 public:
  BlockWriter(const ChoiceRules& rules, Faults& faults) : rules_(rules), faults_(faults) {}

  // Starts a block. Its rows go in `shared`, unless that is null.
  void Open(StateId first_state, RowTable* shared);
  // Moves the block's rows to `shared`, where the rest will go too.
  void Share(RowTable& shared);
  // How large the whole block is likely to be. A right guess spares a copy.
  void Expect(uint32_t choices, uint32_t entries);

  // Whether the choice was stored: it is valid, and available.
  bool Add(const ChoiceInput& choice);
  void AddUnavailable(uint32_t action);
  // If `reward` is set, that is all that the copy pays.
  void AddStored(uint32_t action, const StoredChoice& stored, std::optional<double> reward);

  // Whether the state lists choices, all of them unavailable and none by a fault.
  bool lost_every_choice() const { return position_ > 0 && !has_choice() && !state_has_fault_; }
  bool has_choice() const { return reward_.size() > choice_begin_.back(); }
  // `terminal` says whether to count the state as terminal.
  void EndState(bool terminal);

  ModelBlock Close();
  // After Close(): the rounding in each choice's reward. Empty if that is always its SlackOf().
  Buffer<double> TakeSlack() { return std::move(slack_); }

  StateId state() const { return state_; }
  uint32_t position() const { return position_; }
  uint64_t rescaled_count() const { return rescaled_count_; }
  uint64_t transition_count() const { return transition_count_; }
  // What the open block has filled.
  uint64_t MemoryBytes() const;

 private:
  template <typename T>
  struct NotesDraft : RowNotes<T> {
    // Room for the notes of `choice`, which comes after all that have any.
    T* Add(uint32_t choice, uint32_t count);
    std::shared_ptr<const RowNotes<T>> Finish(uint32_t choices);
  };

  uint32_t choice_count() const { return static_cast<uint32_t>(reward_.size()); }
  void MakeRoom(uint32_t entries);
  bool AddIrregular(const ChoiceInput& choice);
  bool Balances(const ChoiceInput& choice, uint32_t size);
  bool Refuse(const ChoiceInput& choice);
  void KeepRow(uint32_t size);
  void KeepReward(double own, const double* outcome_rewards, Row row);
  void List(uint32_t action, bool available);
  void ListIrregular(uint32_t action, bool available);
  std::shared_ptr<const BlockMoves> CloseMoves();

  ChoiceRules rules_;
  Faults& faults_;
  RowTable* shared_ = nullptr;
  uint64_t rescaled_count_ = 0;

  StateId state_ = 0;
  uint32_t position_ = 0;
  bool state_has_fault_ = false;

  Buffer<uint32_t> choice_begin_;
  Buffer<uint32_t> rows_;  // where each row ends, after a 0; or each one's shared row
  // These two are as long as their capacity. A row is checked where it will lie, after `entries_`.
  Buffer<StateId> next_;
  Buffer<double> probability_;
  uint32_t entries_ = 0;
  uint32_t expected_entries_ = 0;

  Buffer<double> reward_;
  Buffer<double> slack_;
  NotesDraft<double> outcome_rewards_;
  NotesDraft<StateId> arrivals_;
  Buffer<double> kept_rewards_;  // of the outcomes that an irregular row keeps

  Listing listing_;  // `begin` is always filled; the other columns are once they are needed
  bool has_unavailable_ = false;
  bool has_actions_ = false;
  uint64_t transition_count_ = 0;
  uint32_t terminal_count_ = 0;
};

// The same moves, with their rows in `shared`.
std::shared_ptr<const BlockMoves> ShareRows(const BlockMoves& moves, RowTable& shared);

}  // namespace bellman
