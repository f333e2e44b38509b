#include "server/model/stream_counts.h"

#include <algorithm>
#include <numeric>

#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/model/limits.h"
#include "server/model/model_block.h"

namespace bellman {
namespace {

// Takes up to `most` counts off the front of `counts`, and gives their sum.
uint64_t TakeSum(std::span<const uint32_t>& counts, uint64_t most) {
  const auto taken = counts.first(std::min<uint64_t>(most, counts.size()));
  counts = counts.subspan(taken.size());
  return std::accumulate(taken.begin(), taken.end(), uint64_t{0});
}

// The whole of which `part` is `seen` in `total`, but no more than `cap`, unless the part is.
uint32_t Extrapolate(uint64_t part, double seen, double total, uint64_t cap) {
  if (seen == total || seen == 0) return static_cast<uint32_t>(part);
  const double whole = static_cast<double>(part) * total / seen + 0.5;
  const auto most = static_cast<double>(std::clamp<uint64_t>(cap, part, kMaxBlockSize));
  return static_cast<uint32_t>(std::min(whole, most));
}

}  // namespace

absl::Status CheckColumns(std::initializer_list<ColumnSize> columns) {
  const ColumnSize& first = *columns.begin();
  BELLMAN_RETURN_IF_ERROR(CheckLimit(first.size, kMaxBlockSize, "entries in one column"));
  for (const auto& [name, size, optional] : columns) {
    if (size != first.size && !(optional && size == 0)) {
      return Invalid("{} has {} entries, but {} has {}", name, size, first.name, first.size);
    }
  }
  return absl::OkStatus();
}

StreamCounts::StreamCounts(const UploadHeader& header)
    : states_{.things = "states", .counted = header.state_count},
      choices_{.things = "choices", .declared = header.choice_count},
      outcomes_{.things = "outcomes", .declared = header.outcome_count} {}

absl::Status StreamCounts::Add(const ChoiceChunk& chunk) {
  BELLMAN_RETURN_IF_ERROR(CheckColumns({{"outcome_counts", chunk.outcome_counts.size()},
                                        {"choice_rewards", chunk.choice_rewards.size(), true},
                                        {"actions", chunk.actions.size(), true},
                                        {"choice_lines", chunk.choice_lines.size(), true}}));
  BELLMAN_RETURN_IF_ERROR(CheckColumns({{"next_states", chunk.next_states.size()},
                                        {"probabilities", chunk.probabilities.size()},
                                        {"outcome_rewards", chunk.outcome_rewards.size(), true},
                                        {"terminated", chunk.terminated.size(), true},
                                        {"outcome_lines", chunk.outcome_lines.size(), true}}));
  BELLMAN_RETURN_IF_ERROR(CountStates(chunk.choice_counts));
  BELLMAN_RETURN_IF_ERROR(CountChoices(chunk.outcome_counts));
  outcomes_.sent += chunk.next_states.size();
  if (outcomes_.sent > outcomes_.counted) {
    return Invalid("{} outcomes were sent, but outcome_counts has counted {}", outcomes_.sent,
                   outcomes_.counted);
  }
  for (const Stream* stream : {&choices_, &outcomes_}) {
    if (stream->declared != 0 && stream->counted > stream->declared) {
      return Invalid("the header declares {} {}, but the counts come to {} already",
                     stream->declared, stream->things, stream->counted);
    }
  }
  return absl::OkStatus();
}

absl::Status StreamCounts::CountStates(std::span<const uint32_t> choice_counts) {
  if (states_.sent + choice_counts.size() > states_.counted) {
    return Invalid("choice_counts has {} entries so far, but the header declares {} states",
                   states_.sent + choice_counts.size(), states_.counted);
  }
  while (!choice_counts.empty()) {
    const uint32_t in_block = InBlock(static_cast<StateId>(states_.sent));
    if (in_block == 0) blocks_.emplace_back();
    const size_t before = choice_counts.size();
    const uint64_t choices = TakeSum(choice_counts, kBlockStates - in_block);
    states_.sent += before - choice_counts.size();
    choices_.counted += choices;
    blocks_.back().choices += choices;
    BELLMAN_RETURN_IF_ERROR(
        CheckLimit(blocks_.back().choices, kMaxBlockSize, "choices in 1,024 consecutive states"));
  }
  return CheckLimit(choices_.counted, kMaxChoices, "choices");
}

absl::Status StreamCounts::CountChoices(std::span<const uint32_t> outcome_counts) {
  choices_.sent += outcome_counts.size();
  if (choices_.sent > choices_.counted) {
    return Invalid("outcome_counts has {} entries so far, but choice_counts has counted {} choices",
                   choices_.sent, choices_.counted);
  }
  while (!outcome_counts.empty()) {
    while (blocks_[filling_].choices_sent == blocks_[filling_].choices) ++filling_;
    Tally& block = blocks_[filling_];
    const size_t before = outcome_counts.size();
    const uint64_t outcomes = TakeSum(outcome_counts, block.choices - block.choices_sent);
    block.choices_sent += before - outcome_counts.size();
    block.outcomes += outcomes;
    outcomes_.counted += outcomes;
    BELLMAN_RETURN_IF_ERROR(
        CheckLimit(block.outcomes, kMaxBlockSize, "outcomes in 1,024 consecutive states"));
  }
  return CheckLimit(outcomes_.counted, kMaxOutcomes, "outcomes");
}

absl::Status StreamCounts::CheckComplete() const {
  for (const Stream* stream : {&states_, &choices_, &outcomes_}) {
    const uint64_t expected = stream->declared != 0 ? stream->declared : stream->counted;
    if (stream->sent != expected) {
      return Invalid("the model has {} {}, but {} were announced", stream->sent, stream->things,
                     expected);
    }
  }
  return absl::OkStatus();
}

StreamCounts::BlockSize StreamCounts::Guess(uint32_t block) const {
  constexpr uint64_t kGrowth = 8;
  const Tally previous = block == 0 ? Tally{} : blocks_[block - 1];
  const uint64_t first = uint64_t{block} * kBlockStates;
  const auto states =
      static_cast<double>(std::min<uint64_t>(kBlockStates, states_.counted - first));
  if (block >= blocks_.size()) return {0, 0};
  const Tally& tally = blocks_[block];
  const auto seen = static_cast<double>(std::min<uint64_t>(kBlockStates, states_.sent - first));
  const uint32_t choices = Extrapolate(tally.choices, seen, states,
                                       std::max(kGrowth * tally.choices, 2 * previous.choices));
  return {choices, Extrapolate(tally.outcomes, static_cast<double>(tally.choices_sent), choices,
                               std::max(kGrowth * tally.outcomes, 2 * previous.outcomes))};
}

}  // namespace bellman
