#include "server/model/choice_stream.h"

#include <algorithm>
#include <utility>

#include "server/base/status.h"

namespace bellman {
namespace {

template <typename T>
Buffer<T> CopyOf(std::span<const T> column) {
  Buffer<T> copy(column.size());
  std::ranges::copy(column, copy.data());
  return copy;
}

ChoiceRules RulesOf(const UploadHeader& header) {
  return {header.state_count, header.normalize, Penalty(header.criterion)};
}

constexpr uint64_t kEntryBytes = sizeof(StateId) + sizeof(double);
// The most that a choice or an outcome can add to a block.
constexpr uint64_t kMostChoiceBytes = 36;
constexpr uint64_t kMostOutcomeBytes = 24;

}  // namespace

uint64_t ChoiceStream::ChoiceColumns::MemoryBytes() const {
  return sizeof(ChoiceColumns) + sizeof(double) * rewards.size() +
         sizeof(uint32_t) * (outcome_counts.size() + actions.size() + lines.size());
}

ChoiceStream::ChoiceStream(const UploadHeader& header, Faults& faults, Allowance& allowance)
    : state_count_(header.state_count),
      faults_(faults),
      allowance_(allowance),
      counts_(header),
      writer_(RulesOf(header), faults),
      parking_(RulesOf(header)),
      shared_(header.state_count, nullptr) {
  writer_.Open(0, nullptr);
}

absl::Status ChoiceStream::Add(const ChoiceChunk& chunk) {
  BELLMAN_RETURN_IF_ERROR(counts_.Add(chunk));
  BELLMAN_RETURN_IF_ERROR(Enqueue(chunk));
  // A draft that grows, or is cut to size, is held twice for a moment.
  const uint64_t outcomes = chunk.next_states.size() + cut_row_.size();
  const uint64_t choices = chunk.outcome_counts.size() + std::min(outcomes, counts_.choices());
  BELLMAN_RETURN_IF_ERROR(allowance_.Expect(
      2 * (writer_.MemoryBytes() + parking_.MemoryBytes() + shared_.MemoryBytes() +
           kMostChoiceBytes * choices + kMostOutcomeBytes * outcomes)));
  ExpectBlock();
  Consume(ViewOutcomes(chunk.next_states, chunk.probabilities, chunk.outcome_rewards,
                       chunk.terminated, chunk.outcome_lines));
  return absl::OkStatus();
}

absl::Status ChoiceStream::Enqueue(const ChoiceChunk& chunk) {
  BELLMAN_RETURN_IF_ERROR(allowance_.Expect(2 * chunk.choice_counts.size_bytes() +
                                            kMostChoiceBytes * chunk.outcome_counts.size()));
  allowance_.Hold(chunk.choice_counts.size_bytes());
  waiting_states_.insert(waiting_states_.end(), chunk.choice_counts.begin(),
                         chunk.choice_counts.end());
  if (!chunk.outcome_counts.empty()) {
    waiting_choices_.push_back({CopyOf(chunk.outcome_counts), CopyOf(chunk.choice_rewards),
                                CopyOf(chunk.actions), CopyOf(chunk.choice_lines)});
    allowance_.Hold(waiting_choices_.back().MemoryBytes());
  }
  return absl::OkStatus();
}

void ChoiceStream::Consume(Outcomes outcomes) {
  while (!waiting_states_.empty()) {
    if (writer_.position() == waiting_states_.front()) {
      EndState();
    } else if (waiting_choices_.empty() || !ConsumeChoices(outcomes)) {
      return;
    }
  }
}

// Adds choices until the state or the chunk of choices is done; false if outcomes run out first.
bool ChoiceStream::ConsumeChoices(Outcomes& outcomes) {
  const ChoiceColumns& columns = waiting_choices_.front();
  const size_t last = std::min<size_t>(columns.outcome_counts.size(),
                                       next_choice_ + waiting_states_.front() - writer_.position());
  for (size_t& i = next_choice_; i < last; ++i) {
    const uint32_t missing = columns.outcome_counts[i] - cut_row_.size();
    const uint32_t taken = std::min(missing, outcomes.size);
    ChoiceInput choice{.action = columns.actions.empty() ? writer_.position() : columns.actions[i],
                       .reward = columns.rewards.empty() ? 0 : columns.rewards[i],
                       .line = columns.lines.empty() ? 0 : columns.lines[i],
                       .outcomes = outcomes.Part(0, taken)};
    outcomes = outcomes.Part(taken, outcomes.size - taken);
    const bool is_cut = taken < columns.outcome_counts[i];
    if (is_cut) {
      cut_row_.Append(choice.outcomes);
      if (taken < missing) return false;
      choice.outcomes = cut_row_.view();
    }
    if (!writer_.Add(choice)) {
      last_line_ = choice.FirstLine();
      parking_.Add(writer_.state(), writer_.position() - 1, choice.outcomes);
    } else if (!sharing_) {
      sampler_.Add(choice.outcomes.row());
    }
    if (is_cut) cut_row_.Clear();
  }
  if (next_choice_ == columns.outcome_counts.size()) {
    allowance_.Release(columns.MemoryBytes());
    waiting_choices_.pop_front();
    next_choice_ = 0;
  }
  return true;
}

void ChoiceStream::EndState() {
  if (writer_.lost_every_choice()) {
    faults_.Add({last_line_, writer_.state()},
                "all of its choices are unavailable; a terminal state has no choices at all");
  }
  writer_.EndState(writer_.position() == 0);
  waiting_states_.pop_front();
  allowance_.Release(sizeof(uint32_t));
  if (!sharing_ && sampler_.SharingPays() && shared_.has_room()) StartSharing();
  if (InBlock(writer_.state()) == 0 || writer_.state() == state_count_) CloseBlock();
}

void ChoiceStream::ExpectBlock() {
  if (writer_.state() == state_count_) return;
  const StreamCounts::BlockSize size = counts_.Guess(BlockOf(writer_.state()));
  // Without the room, the block grows as its outcomes come, and may yet turn out small.
  const uint64_t entries = sharing_ ? 0 : size.outcomes;
  if (allowance_.Expect(kEntryBytes * (size.choices + entries)).ok()) {
    writer_.Expect(size.choices, size.outcomes);
  }
}

void ChoiceStream::CloseBlock() {
  blocks_.push_back(writer_.Close());
  blocks_.back().parked = parking_.Close();
  slack_.push_back(writer_.TakeSlack());
  allowance_.Hold(blocks_.back().MemoryBytes() + sizeof(double) * slack_.back().capacity());
  const uint32_t shared_entries = shared_.rows().entry_count();
  const uint64_t added =
      shared_entries - std::exchange(shared_entries_before_block_, shared_entries);
  if (sharing_ && (2 * added > blocks_.back().transition_count || !shared_.has_room())) {
    sharing_ = false;
    sampler_ = {};
    first_sampled_block_ = blocks_.size();
  }
  if (writer_.state() == state_count_) return;
  writer_.Open(writer_.state(), sharing_ ? &shared_ : nullptr);
  ExpectBlock();
}

// Shares all the rows that the sampler has seen, and those that follow.
void ChoiceStream::StartSharing() {
  for (; first_sampled_block_ < blocks_.size() && shared_.has_room(); ++first_sampled_block_) {
    ModelBlock& block = blocks_[first_sampled_block_];
    allowance_.Release(block.MemoryBytes());
    block.numbers.moves = ShareRows(*block.numbers.moves, shared_);
    allowance_.Hold(block.MemoryBytes());
  }
  if (!shared_.has_room()) return;
  writer_.Share(shared_);
  shared_entries_before_block_ = shared_.rows().entry_count();
  sharing_ = true;
}

absl::Status ChoiceStream::Finish(ModelParts& parts) {
  BELLMAN_RETURN_IF_ERROR(counts_.CheckComplete());
  BELLMAN_RETURN_IF_ERROR(allowance_.Take(shared_.MemoryBytes()));
  parts.blocks = std::move(blocks_);
  parts.shared_rows = std::move(shared_).Finish();
  parts.rescaled_row_count = writer_.rescaled_count();
  return absl::OkStatus();
}

}  // namespace bellman
