#include "server/model/table_grouper.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "server/base/status.h"
#include "server/model/limits.h"
#include "server/model/model_block.h"
#include "server/model/stream_counts.h"

namespace bellman {
namespace {

using Run = TableGrouper::Run;
using Bucket = TableGrouper::Bucket;

// Buckets hold the whole table, so they grow by less than a vector would.
template <typename T>
void MakeRoom(Buffer<T>& column, size_t size) {
  if (size > column.capacity()) column.reserve(size + size / 4 + 16);
}

// Puts `values` at `offset`, with zeros before them where the column stopped short.
template <typename T>
void PutAt(Buffer<T>& column, size_t offset, std::span<const T> values) {
  MakeRoom(column, offset + values.size());
  column.resize(offset, T{});
  column.resize(offset + values.size());
  std::ranges::copy(values, column.data() + offset);
}

// Sorts `order` by `key(entry)`, which is below `keys`, keeping ties as they are. Gives where each
// key's entries end.
Buffer<uint32_t> CountingSort(Buffer<uint32_t>& order, size_t keys, auto key) {
  Buffer<uint32_t> place(keys + 1, 0);
  for (const uint32_t entry : order) ++place[key(entry) + 1];
  std::partial_sum(place.begin(), place.end(), place.begin());
  Buffer<uint32_t> sorted(order.size());
  for (const uint32_t entry : order) sorted[place[key(entry)]++] = entry;
  order.swap(sorted);
  place.pop_back();
  return place;
}

// Numbers the distinct actions of one state as they first appear.
class ActionNumbering {
 public:
  explicit ActionNumbering(Buffer<uint32_t>& actions) : actions_(actions), first_(actions.size()) {}

  // The action's place in `actions`, to which it is added if it is new.
  uint32_t Intern(uint32_t action) {
    constexpr size_t kShortList = 16;
    const auto size = static_cast<uint32_t>(actions_.size());
    uint32_t place = size;
    if (size == first_ || action > highest_) {
      highest_ = action;
    } else if (action == actions_.back()) {
      return size - 1;
    } else if (size - first_ <= kShortList) {
      const uint32_t* const all = actions_.data();
      place = static_cast<uint32_t>(std::find(all + first_, all + size, action) - all);
    } else {
      for (size_t i = first_ + places_.size(); i < size; ++i) places_.emplace(actions_[i], i);
      place = places_.try_emplace(action, size).first->second;
    }
    if (place == size) actions_.push_back(action);
    return place;
  }

 private:
  Buffer<uint32_t>& actions_;
  size_t first_;
  uint32_t highest_ = 0;
  absl::flat_hash_map<uint32_t, uint32_t> places_;
};

// A bucket's choices, and the order in which its runs make them up.
struct Grouping {
  Buffer<uint32_t> choice_counts;
  Buffer<uint32_t> outcome_counts;
  Buffer<uint32_t> actions;
  Buffer<uint32_t> order;
};

Grouping Group(const Buffer<Run>& runs, uint32_t states) {
  Grouping grouping;
  Buffer<uint32_t>& order = grouping.order;
  order.resize(runs.size());
  std::iota(order.begin(), order.end(), 0);
  const Buffer<uint32_t> state_end =
      CountingSort(order, kBlockStates, [&](uint32_t run) { return runs[run].state_in_block; });
  order.resize(state_end[states - 1]);
  Buffer<uint32_t> choice_of(runs.size());
  uint32_t next = 0;
  for (uint32_t state = 0; state < states; ++state) {
    const size_t first_choice = grouping.actions.size();
    ActionNumbering numbering(grouping.actions);
    for (; next < state_end[state]; ++next) {
      const Run& run = runs[order[next]];
      const uint32_t choice = choice_of[order[next]] = numbering.Intern(run.action);
      if (choice == grouping.outcome_counts.size()) grouping.outcome_counts.push_back(0);
      grouping.outcome_counts[choice] += run.size;
    }
    grouping.choice_counts.push_back(static_cast<uint32_t>(grouping.actions.size() - first_choice));
  }
  CountingSort(order, grouping.actions.size(), [&](uint32_t run) { return choice_of[run]; });
  return grouping;
}

// Outcomes gathered from a bucket, few enough to stay in cache.
class Batch {
 public:
  bool full() const { return size_ >= kEnough; }

  void Add(const Bucket& bucket, const Run& run, size_t first) {
    if (next_.size() < size_ + run.size) Resize(2 * (size_ + run.size));
    for (uint32_t i = 0; i < run.size; ++i, ++size_) {
      const size_t from = first + i;
      next_[size_] = bucket.next[from];
      probability_[size_] = bucket.probability[from];
      reward_[size_] = from < bucket.reward.size() ? bucket.reward[from] : 0;
      terminated_[size_] = from < bucket.terminated.size() && bucket.terminated[from];
      line_[size_] = run.first_line == 0 ? 0 : run.first_line + i;
    }
  }

  // Valid until the next Add().
  ChoiceChunk Take(const Bucket& bucket) {
    const size_t size = std::exchange(size_, 0);
    return {.next_states = {next_.data(), size},
            .probabilities = {probability_.data(), size},
            .outcome_rewards = {reward_.data(), bucket.reward.empty() ? 0 : size},
            .terminated = {terminated_.data(), bucket.terminated.empty() ? 0 : size},
            .outcome_lines = {line_.data(), size}};
  }

 private:
  static constexpr size_t kEnough = 8192;

  void Resize(size_t size) {
    next_.resize(size);
    probability_.resize(size);
    reward_.resize(size);
    terminated_.resize(size);
    line_.resize(size);
  }

  size_t size_ = 0;
  Buffer<StateId> next_;
  Buffer<double> probability_;
  Buffer<double> reward_;
  absl::InlinedVector<bool, 8> terminated_;
  Buffer<uint32_t> line_;
};

absl::Status PassOn(const Bucket& bucket, uint32_t states, Batch& batch,
                    absl::FunctionRef<absl::Status(const ChoiceChunk&)> sink) {
  const Grouping grouping = Group(bucket.runs, states);
  BELLMAN_RETURN_IF_ERROR(sink({.choice_counts = grouping.choice_counts,
                                .outcome_counts = grouping.outcome_counts,
                                .actions = grouping.actions}));
  Buffer<uint32_t> first_outcome(bucket.runs.size());
  std::transform_exclusive_scan(bucket.runs.begin(), bucket.runs.end(), first_outcome.begin(), 0U,
                                std::plus(), [](const Run& run) { return uint32_t{run.size}; });
  for (const uint32_t run : grouping.order) {
    batch.Add(bucket, bucket.runs[run], first_outcome[run]);
    if (batch.full()) BELLMAN_RETURN_IF_ERROR(sink(batch.Take(bucket)));
  }
  return sink(batch.Take(bucket));
}

}  // namespace

uint64_t TableGrouper::Bucket::MemoryBytes() const {
  return sizeof(Run) * runs.capacity() + sizeof(StateId) * next.capacity() +
         sizeof(double) * (probability.capacity() + reward.capacity()) + terminated.capacity() / 8;
}

absl::Status TableGrouper::Add(const TableChunk& chunk) {
  // The most that one outcome can take: a bucket of its own.
  constexpr uint64_t kBucketBytes = sizeof(Bucket) + 32;
  const size_t size = chunk.states.size();
  BELLMAN_RETURN_IF_ERROR(CheckColumns({{"states", size},
                                        {"actions", chunk.actions.size(), true},
                                        {"next_states", chunk.next_states.size()},
                                        {"probabilities", chunk.probabilities.size()},
                                        {"rewards", chunk.rewards.size(), true},
                                        {"terminated", chunk.terminated.size(), true},
                                        {"lines", chunk.lines.size(), true}}));
  BELLMAN_RETURN_IF_ERROR(CheckLimit(outcome_count_ += size, kMaxOutcomes, "outcomes"));
  for (size_t first = 0, last = 0; first < size; first = last) {
    const uint32_t block = BlockOf(chunk.states[first]);
    while (last < size && BlockOf(chunk.states[last]) == block) ++last;
    const auto [place, is_new] = buckets_.try_emplace(block);
    if (is_new) BELLMAN_RETURN_IF_ERROR(allowance_.Take(kBucketBytes));
    BELLMAN_RETURN_IF_ERROR(Append(place->second, chunk, first, last));
  }
  return absl::OkStatus();
}

absl::Status TableGrouper::Append(Bucket& bucket, const TableChunk& chunk, size_t first,
                                  size_t last) {
  constexpr uint64_t kMostOutcomeBytes = 2 * (sizeof(Run) + sizeof(StateId) + 2 * sizeof(double));
  const size_t offset = bucket.next.size();
  const size_t count = last - first;
  const uint64_t bytes = bucket.MemoryBytes();
  if (offset + count > bucket.next.capacity()) {
    BELLMAN_RETURN_IF_ERROR(
        CheckLimit(offset + count, kMaxBlockSize, "outcomes in 1,024 consecutive states"));
    BELLMAN_RETURN_IF_ERROR(allowance_.Expect(bytes + bytes / 4 + kMostOutcomeBytes * count));
  }
  PutAt(bucket.next, offset, chunk.next_states.subspan(first, count));
  PutAt(bucket.probability, offset, chunk.probabilities.subspan(first, count));
  if (!chunk.rewards.empty()) PutAt(bucket.reward, offset, chunk.rewards.subspan(first, count));
  for (size_t i = first; i < last; ++i) {
    if (!chunk.terminated.empty() && chunk.terminated[i]) {
      bucket.terminated.resize(offset + i - first);
      bucket.terminated.push_back(true);
    }
    const Run run{static_cast<uint16_t>(InBlock(chunk.states[i])), 1,
                  chunk.actions.empty() ? 0 : chunk.actions[i],
                  chunk.lines.empty() ? 0 : chunk.lines[i]};
    Run* const open = bucket.runs.empty() ? nullptr : &bucket.runs.back();
    if (open != nullptr && open->state_in_block == run.state_in_block &&
        open->action == run.action && open->size < UINT16_MAX &&
        run.first_line == (open->first_line == 0 ? 0 : open->first_line + open->size)) {
      ++open->size;
    } else {
      MakeRoom(bucket.runs, bucket.runs.size() + 1);
      bucket.runs.push_back(run);
    }
  }
  allowance_.Hold(bucket.MemoryBytes() - bytes);
  return absl::OkStatus();
}

std::vector<bool> TableGrouper::ActingStates(StateId state_count) const {
  std::vector<bool> acting(state_count);
  for (const auto& [block, bucket] : buckets_) {
    for (const Run& run : bucket.runs) {
      const StateId state = block * kBlockStates + run.state_in_block;
      if (state < state_count) acting[state] = true;
    }
  }
  return acting;
}

void TableGrouper::ForEachArrival(absl::FunctionRef<void(StateId, uint32_t)> visit) const {
  for (const auto& [block, bucket] : buckets_) {
    const StateId* next = bucket.next.data();
    for (const Run& run : bucket.runs) {
      for (uint32_t i = 0; i < run.size; ++i) {
        visit(*next++, run.first_line == 0 ? 0 : run.first_line + i);
      }
    }
  }
}

absl::Status TableGrouper::Drain(StateId state_count, Faults& faults,
                                 absl::FunctionRef<absl::Status(const ChoiceChunk&)> sink) {
  // What grouping takes for each run.
  constexpr uint64_t kGroupingBytes = 32;
  std::vector<uint32_t> beyond;
  for (const auto& [block, bucket] : buckets_) {
    if (block >= BlockOf(state_count)) beyond.push_back(block);
  }
  std::ranges::sort(beyond);
  for (const uint32_t block : beyond) {
    for (const Run& run : buckets_[block].runs) {
      const StateId state = block * kBlockStates + run.state_in_block;
      if (state < state_count) continue;
      faults.Add({run.first_line}, "the state is {}, but the states are numbered from 0 to {}",
                 state, state_count - 1);
    }
  }
  Batch batch;
  for (uint32_t block = 0; block < BlockCount(state_count); ++block) {
    Bucket bucket;
    if (auto node = buckets_.extract(block)) bucket = std::move(node.mapped());
    const uint64_t working = kGroupingBytes * bucket.runs.size();
    BELLMAN_RETURN_IF_ERROR(allowance_.Take(working));
    const uint32_t states = std::min(kBlockStates, state_count - block * kBlockStates);
    BELLMAN_RETURN_IF_ERROR(PassOn(bucket, states, batch, sink));
    allowance_.Release(working + bucket.MemoryBytes());
  }
  return absl::OkStatus();
}

}  // namespace bellman
