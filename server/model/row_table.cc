#include "server/model/row_table.h"

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <utility>

namespace bellman {
namespace {

// Abseil hashes its own kind of view several times as fast as the standard one.
template <typename T>
absl::string_view Bytes(const T* values, uint32_t count) {
  return {reinterpret_cast<const char*>(values), sizeof(T) * count};
}

uint64_t HashOf(Row row) {
  return absl::HashOf(Bytes(row.next, row.size), Bytes(row.probability, row.size));
}

}  // namespace

RowTable::RowTable(StateId end, const Rows* start) : end_(end) {
  for (uint32_t row = 0; start != nullptr && row < start->size(); ++row) {
    by_hash_.emplace(HashOf((*start)[row]), Append((*start)[row]));
  }
}

uint32_t RowTable::Append(Row row) {
  rows_.Add(row);
  rows_.EndRow();
  successor_.push_back(kNone);
  return rows_.size() - 1;
}

uint32_t RowTable::Intern(Row row) {
  const auto [place, is_new] = by_hash_.try_emplace(HashOf(row), rows_.size());
  const uint32_t number =
      !is_new && SameRow(rows_[place->second], row) ? place->second : Append(row);
  // As input, the end would be a state out of range, so Guess() must not vouch for it.
  const bool ends = std::find(row.next, row.next + row.size, end_) != row.next + row.size;
  successor_[last_] = ends ? kNone : number;
  return last_ = number;
}

uint64_t RowTable::MemoryBytes() const {
  return rows_.MemoryBytes() + sizeof(uint32_t) * successor_.capacity() +
         (sizeof(std::pair<uint64_t, uint32_t>) + 1) * by_hash_.capacity();
}

std::shared_ptr<const Rows> RowTable::Finish() && {
  if (rows_.size() == 0) return nullptr;
  rows_.Seal();
  return std::make_shared<const Rows>(std::move(rows_));
}

void RepeatSampler::Sample(uint64_t print, uint32_t size) {
  // Enough for 64 million distinct entries. Past it the set stops growing.
  constexpr size_t kMostSamples = 1 << 18;
  constexpr uint32_t kAlwaysSampled = 1U << kRateBits;
  if (seen_.size() < kMostSamples ? !seen_.insert(print).second : seen_.contains(print)) return;
  distinct_bytes_ += BytesOf(1, size) * kAlwaysSampled / std::min(size, kAlwaysSampled);
}

}  // namespace bellman
