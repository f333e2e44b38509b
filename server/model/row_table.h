// Storing each distinct row once, and telling when that pays.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "server/model/limits.h"
#include "server/model/rows.h"

namespace bellman {

inline bool SameRow(Row left, Row right) {
  return left.size == right.size &&
         std::memcmp(left.next, right.next, sizeof(StateId) * left.size) == 0 &&
         std::memcmp(left.probability, right.probability, sizeof(double) * left.size) == 0;
}

// A model's shared rows while they are being added to.
class RowTable {
 public:
  // `end` is the Mdp's. The rows of `start`, which may be null, keep their numbers.
  RowTable(StateId end, const Rows* start);

  // The number of a valid row, which is added if it is new.
  uint32_t Intern(Row row);

  // The number of `row`, if it is what came after the last row the time before. Such runs are
  // common, and a match also shows that the row is valid input.
  std::optional<uint32_t> Guess(Row row) {
    const uint32_t guess = successor_.empty() ? kNone : successor_[last_];
    if (guess == kNone || !SameRow(rows_[guess], row)) return std::nullopt;
    return last_ = guess;
  }

  const Rows& rows() const { return rows_; }
  // Whether any one block's rows could still be added.
  bool has_room() const { return rows_.entry_count() <= kMaxBlockSize; }
  uint64_t MemoryBytes() const;

  // Null if there are no rows.
  std::shared_ptr<const Rows> Finish() &&;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  uint32_t Append(Row row);

  StateId end_;
  Rows rows_;
  absl::flat_hash_map<uint64_t, uint32_t> by_hash_;
  std::vector<uint32_t> successor_;
  uint32_t last_ = 0;
};

// Estimates how much of a stream of rows is distinct. A row is sampled by its content, so all of
// its copies are or none is, and the estimate holds in any order.
class RepeatSampler {
 public:
  void Add(Row row) {
    ++rows_;
    entries_ += row.size;
    const uint64_t print = Fingerprint(row);
    if ((print >> (64 - kRateBits)) < row.size) Sample(print, row.size);
  }

  // Whether sharing the rows so far would take a third of the memory, or less.
  bool SharingPays() const {
    return entries_ >= kLeastEntries &&
           3 * (sizeof(uint32_t) * rows_ + distinct_bytes_) <= BytesOf(rows_, entries_);
  }

 private:
  // A row of n entries is sampled with the chance n / 2^kRateBits.
  static constexpr int kRateBits = 8;
  static constexpr uint64_t kLeastEntries = 1 << 15;

  static uint64_t BytesOf(uint64_t rows, uint64_t entries) { return 4 * rows + 12 * entries; }

  // Reads a few entries only. It is the same in every process, as the model must be.
  static uint64_t Fingerprint(Row row) {
    const uint32_t last = row.size - 1;
    const uint32_t middle = row.size / 2;
    const uint64_t sum = ((uint64_t{row.next[0]} << 32 | row.next[last]) * 0x9E3779B97F4A7C15) +
                         ((uint64_t{row.next[middle]} << 32 | row.size) * 0xC2B2AE3D27D4EB4F) +
                         std::bit_cast<uint64_t>(row.probability[0]) +
                         std::rotl(std::bit_cast<uint64_t>(row.probability[middle]), 23);
    return (sum ^ (sum >> 32)) * 0xD6E8FEB86659FD93;
  }

  void Sample(uint64_t print, uint32_t size);

  absl::flat_hash_set<uint64_t> seen_;
  uint64_t rows_ = 0;
  uint64_t entries_ = 0;
  uint64_t distinct_bytes_ = 0;
};

}  // namespace bellman
