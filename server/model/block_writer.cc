#include "server/model/block_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "server/model/limits.h"

namespace bellman {
namespace {

// The first `size` values of a draft, in a buffer with room for `spare` more and no waste. A draft
// that fits is handed over; one that does not is copied, and kept for the next block.
template <typename T>
Buffer<T> TakeExact(Buffer<T>& draft, size_t size, size_t spare = 0) {
  Buffer<T> exact;
  const size_t needed = size + spare;
  if (draft.capacity() >= needed && draft.capacity() <= needed + needed / 64) {
    exact.swap(draft);
    exact.resize(size);
  } else {
    exact.reserve(needed);
    exact.resize(size);
    std::copy_n(draft.data(), size, exact.data());
  }
  return exact;
}

template <typename T>
Buffer<T> TakeAll(Buffer<T>& draft) {
  Buffer<T> exact = TakeExact(draft, draft.size());
  draft.clear();
  return exact;
}

struct RowScan {
  bool regular;  // all next states are in range, and no probability is zero or has a minus sign
  double sum;    // within (size + 1) / 2 roundings of the true sum, if that is near 1
};

// Copies a row and looks it over, in the one pass that most outcomes ever get.
RowScan CopyRow(Row row, StateId state_count, StateId* next, double* probability) {
  uint64_t flaws = 0;  // in the top bit
  const auto copy = [&](uint32_t i) {
    const StateId state = row.next[i];
    const double chance = row.probability[i];
    const auto bits = std::bit_cast<uint64_t>(chance);
    flaws |= bits | (bits - 1) | (uint64_t{state_count - 1} - state);
    next[i] = state;
    probability[i] = chance;
    return chance;
  };
  double even = 0;
  double odd = 0;
  uint32_t i = 0;
  for (; i + 1 < row.size; i += 2) {
    even += copy(i);
    odd += copy(i + 1);
  }
  if (i < row.size) even += copy(i);
  return {flaws >> 63 == 0, even + odd};
}

// Whether no outcome ends the episode, and all rewards are ordinary numbers.
bool IsPlain(const ChoiceInput& choice) {
  const Outcomes& outcomes = choice.outcomes;
  bool plain = outcomes.size > 0 && std::abs(choice.reward) <= kMaxMagnitude;
  for (uint32_t i = 0; outcomes.reward != nullptr && i < outcomes.size; ++i) {
    plain &= std::abs(outcomes.reward[i]) <= kMaxMagnitude;
  }
  for (uint32_t i = 0; outcomes.terminated != nullptr && i < outcomes.size; ++i) {
    plain &= !outcomes.terminated[i];
  }
  return plain;
}

}  // namespace

template <typename T>
T* BlockWriter::NotesDraft<T>::Add(uint32_t choice, uint32_t count) {
  const size_t first = this->values.size();
  while (this->begin.size() <= choice) this->begin.push_back(static_cast<uint32_t>(first));
  this->values.resize(first + count);
  return this->values.data() + first;
}

template <typename T>
std::shared_ptr<const RowNotes<T>> BlockWriter::NotesDraft<T>::Finish(uint32_t choices) {
  if (this->values.empty()) return nullptr;
  Add(choices, 0);
  return std::make_shared<const RowNotes<T>>(
      RowNotes<T>{TakeAll(this->begin), TakeAll(this->values)});
}

void BlockWriter::Open(StateId first_state, RowTable* shared) {
  state_ = first_state;
  shared_ = shared;
  const uint32_t states = std::min(kBlockStates, rules_.state_count - first_state);
  choice_begin_.reserve(states + 1);
  choice_begin_.assign(1, 0);
  listing_.begin.assign(1, 0);
  rows_.assign(shared == nullptr ? 1 : 0, 0);
  slack_.clear();
  entries_ = expected_entries_ = terminal_count_ = 0;
  transition_count_ = 0;
  has_unavailable_ = has_actions_ = false;
}

void BlockWriter::Share(RowTable& shared) {
  for (uint32_t row = 0; row < choice_count(); ++row) {
    const uint32_t first = rows_[row];
    rows_[row] = shared.Intern({&next_[first], &probability_[first], rows_[row + 1] - first});
  }
  rows_.pop_back();
  next_ = {};
  probability_ = {};
  next_.shrink_to_fit();
  probability_.shrink_to_fit();
  entries_ = 0;
  shared_ = &shared;
}

void BlockWriter::Expect(uint32_t choices, uint32_t entries) {
  // Guesses creep up as a block arrives, so growing to each of them would copy too often.
  if (reward_.empty() || choices > 2 * reward_.capacity()) {
    reward_.reserve(choices);
    rows_.reserve(size_t{choices} + 1);
  }
  expected_entries_ = entries;
}

void BlockWriter::MakeRoom(uint32_t entries) {
  const size_t needed = size_t{entries_} + entries + Rows::kPadding;
  if (needed <= next_.size()) return;
  const size_t expected = shared_ == nullptr ? size_t{expected_entries_} + Rows::kPadding : 0;
  const size_t size = expected >= needed + entries_ / 4 ? expected : needed + needed / 2;
  const auto grow = [&]<typename T>(Buffer<T>& column) {
    Buffer<T> grown(size);
    std::copy_n(column.data(), entries_, grown.data());
    column.swap(grown);
  };
  grow(next_);
  grow(probability_);
}

bool BlockWriter::Add(const ChoiceInput& choice) {
  if (!IsPlain(choice)) return AddIrregular(choice);
  Row row = choice.outcomes.row();
  if (const auto known = shared_ == nullptr ? std::nullopt : shared_->Guess(row)) {
    rows_.push_back(*known);
    transition_count_ += row.size;
  } else {
    MakeRoom(row.size);
    double* const probability = probability_.data() + entries_;
    const RowScan scan = CopyRow(row, rules_.state_count, next_.data() + entries_, probability);
    if (!scan.regular) return AddIrregular(choice);
    const uint32_t spare_roundings = row.size / 2 + 2;
    if (!(std::abs(scan.sum - 1) <= spare_roundings * kRounding)) {
      if (!std::isfinite(scan.sum)) return AddIrregular(choice);
      if (!Balances(choice, row.size)) return Refuse(choice);
    }
    row.probability = probability;
    KeepRow(row.size);
  }
  List(choice.action, true);
  KeepReward(choice.reward, choice.outcomes.reward, row);
  return true;
}

// Any choice at all: one that is unavailable or faulty, may end the episode, or has zeros.
bool BlockWriter::AddIrregular(const ChoiceInput& choice) {
  const Outcomes& outcomes = choice.outcomes;
  if (choice.reward == rules_.penalty || PaysPenalty(outcomes, rules_.penalty)) {
    AddUnavailable(choice.action);
    return false;
  }
  if (!CheckNumbers(state_, choice, rules_, faults_)) return Refuse(choice);
  MakeRoom(outcomes.size);
  StateId* const next = next_.data() + entries_;
  double* const probability = probability_.data() + entries_;
  kept_rewards_.clear();
  uint32_t size = 0;
  bool may_end = false;
  for (uint32_t i = 0; i < outcomes.size; ++i) {
    if (outcomes.probability[i] == 0) continue;
    const bool ends = outcomes.terminated != nullptr && outcomes.terminated[i];
    may_end |= ends;
    next[size] = ends ? rules_.state_count : outcomes.next[i];
    probability[size++] = outcomes.probability[i];
    if (outcomes.reward != nullptr) kept_rewards_.push_back(outcomes.reward[i]);
  }
  if (!Balances(choice, size)) return Refuse(choice);
  if (may_end) {
    StateId* arrival = arrivals_.Add(choice_count(), size);
    for (uint32_t i = 0; i < outcomes.size; ++i) {
      if (outcomes.probability[i] != 0) *arrival++ = outcomes.next[i];
    }
  }
  KeepRow(size);
  List(choice.action, true);
  KeepReward(choice.reward, kept_rewards_.empty() ? nullptr : kept_rewards_.data(),
             {next, probability, size});
  return true;
}

bool BlockWriter::Balances(const ChoiceInput& choice, uint32_t size) {
  double sum = 0;
  const Balance balance = Rebalance({probability_.data() + entries_, size}, rules_.normalize, sum);
  if (balance == Balance::kRescaled) ++rescaled_count_;
  if (balance != Balance::kRefused) return true;
  faults_.Add({choice.FirstLine(), state_, choice.action},
              "the probabilities sum to {:.10g}, not 1{}", sum,
              sum > 0 && !rules_.normalize ? " (normalize would rescale them)" : "");
  return false;
}

bool BlockWriter::Refuse(const ChoiceInput& choice) {
  state_has_fault_ = true;
  AddUnavailable(choice.action);
  return false;
}

void BlockWriter::AddUnavailable(uint32_t action) { List(action, false); }

void BlockWriter::AddStored(uint32_t action, const StoredChoice& stored,
                            std::optional<double> reward) {
  const ModelBlock& from = *stored.block;
  const uint32_t choice = stored.number;
  const BlockMoves& moves = *from.numbers.moves;
  const bool was_shared = !moves.shared_row.empty();
  const Row row = was_shared ? (*stored.shared_rows)[moves.shared_row[choice]] : moves.rows[choice];
  if (was_shared && stored.keeps_shared_row) {
    rows_.push_back(moves.shared_row[choice]);
    transition_count_ += row.size;
  } else {
    MakeRoom(row.size);
    std::copy_n(row.next, row.size, next_.data() + entries_);
    std::copy_n(row.probability, row.size, probability_.data() + entries_);
    KeepRow(row.size);
  }
  if (const auto arrivals = NotesOf(from.arrivals, choice); !arrivals.empty()) {
    std::ranges::copy(arrivals, arrivals_.Add(choice_count(), row.size));
  }
  if (const auto paid = NotesOf(from.outcome_rewards, choice); !reward && !paid.empty()) {
    std::ranges::copy(paid, outcome_rewards_.Add(choice_count(), row.size));
  }
  List(action, true);
  KeepReward(reward.value_or(from.numbers.rewards->reward[choice]), nullptr, row);
}

inline void BlockWriter::KeepRow(uint32_t size) {
  transition_count_ += size;
  if (shared_ == nullptr) {
    entries_ += size;
    rows_.push_back(entries_);
  } else {
    rows_.push_back(shared_->Intern({next_.data(), probability_.data(), size}));
  }
}

inline void BlockWriter::KeepReward(double own, const double* outcome_rewards, Row row) {
  double reward = own;
  double slack = SlackOf(own);
  if (outcome_rewards != nullptr) {
    const std::span paid(outcome_rewards, row.size);
    if (std::ranges::all_of(paid, [&](double value) { return value == paid[0]; })) {
      reward += paid[0];
      slack += SlackOf(paid[0]);
    } else {
      double* const kept = outcome_rewards_.Add(choice_count(), row.size);
      double mean = 0;
      double magnitude = std::abs(own);
      for (uint32_t i = 0; i < row.size; ++i) {
        mean += row.probability[i] * paid[i];
        magnitude += row.probability[i] * std::abs(paid[i]);
        kept[i] = own + paid[i];
      }
      reward += mean;
      slack = (row.size + 4.0) * kRounding * magnitude;
    }
    if (slack_.empty() && slack != SlackOf(reward)) {
      for (const double earlier : reward_) slack_.push_back(SlackOf(earlier));
      slack_.push_back(slack);
    }
  }
  if (!slack_.empty() && slack_.size() == reward_.size()) slack_.push_back(slack);
  reward_.push_back(SnapToZero(reward, slack));
}

inline void BlockWriter::List(uint32_t action, bool available) {
  if (has_actions_ || has_unavailable_ || action != position_ || !available) {
    ListIrregular(action, available);
  }
  ++position_;
}

void BlockWriter::ListIrregular(uint32_t action, bool available) {
  // So far each has been 0, 1, 2 and so on within its state.
  const auto count_up = [&](Buffer<uint32_t>& column) {
    const Buffer<uint32_t>& begin = listing_.begin;
    for (size_t state = 0; state < begin.size(); ++state) {
      const uint32_t size = state + 1 < begin.size() ? begin[state + 1] - begin[state] : position_;
      for (uint32_t position = 0; position < size; ++position) column.push_back(position);
    }
  };
  if (action != position_ && !std::exchange(has_actions_, true)) count_up(listing_.action);
  if (!available && !std::exchange(has_unavailable_, true)) count_up(listing_.position);
  if (has_actions_) listing_.action.push_back(action);
  if (has_unavailable_ && available) listing_.position.push_back(position_);
}

void BlockWriter::EndState(bool terminal) {
  choice_begin_.push_back(choice_count());
  listing_.begin.push_back(listing_.begin.back() + position_);
  if (terminal) ++terminal_count_;
  ++state_;
  position_ = 0;
  state_has_fault_ = false;
}

std::shared_ptr<const BlockMoves> BlockWriter::CloseMoves() {
  auto moves = std::make_shared<BlockMoves>();
  moves->choice_begin = TakeAll(choice_begin_);
  if (shared_ == nullptr) {
    moves->rows.begin = TakeAll(rows_);
    moves->rows.next = TakeExact(next_, entries_, Rows::kPadding);
    moves->rows.probability = TakeExact(probability_, entries_, Rows::kPadding);
  } else {
    moves->shared_row = TakeAll(rows_);
  }
  moves->rows.Seal();
  entries_ = 0;
  return moves;
}

ModelBlock BlockWriter::Close() {
  ModelBlock block{.numbers = {.moves = CloseMoves(), .rewards = nullptr},
                   .outcome_rewards = outcome_rewards_.Finish(choice_count()),
                   .arrivals = arrivals_.Finish(choice_count()),
                   .transition_count = transition_count_,
                   .terminal_count = terminal_count_};
  block.numbers.rewards = std::make_shared<const BlockRewards>(TakeAll(reward_));
  if (has_actions_ || has_unavailable_) {
    if (!has_unavailable_) listing_.begin.clear();
    block.listing = std::make_shared<const Listing>(
        Listing{TakeAll(listing_.begin), TakeAll(listing_.position), TakeAll(listing_.action)});
  }
  return block;
}

uint64_t BlockWriter::MemoryBytes() const {
  const uint64_t words = rows_.size() + entries_ + listing_.position.size() +
                         listing_.action.size() + arrivals_.begin.size() + arrivals_.values.size() +
                         outcome_rewards_.begin.size();
  const uint64_t numbers =
      reward_.size() + entries_ + slack_.size() + outcome_rewards_.values.size();
  return sizeof(uint32_t) * words + sizeof(double) * numbers;
}

std::shared_ptr<const BlockMoves> ShareRows(const BlockMoves& moves, RowTable& shared) {
  auto result = std::make_shared<BlockMoves>();
  result->choice_begin = moves.choice_begin;
  result->shared_row.resize(moves.choice_count());
  for (uint32_t row = 0; row < moves.choice_count(); ++row) {
    result->shared_row[row] = shared.Intern(moves.rows[row]);
  }
  result->rows.Seal();
  return result;
}

}  // namespace bellman
