#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "server/model/input.h"

namespace bellman {

struct ColumnSize {
  std::string_view name;
  size_t size;
  bool optional = false;
};

// Checks that each column is as long as the first or, if it is optional, empty.
absl::Status CheckColumns(std::initializer_list<ColumnSize> columns);

// Holds the three streams of compressed rows to each other, the header and the limits.
class StreamCounts {
 public:
  struct BlockSize {
    uint32_t choices;
    uint32_t outcomes;
  };

  explicit StreamCounts(const UploadHeader& header);

  absl::Status Add(const ChoiceChunk& chunk);
  absl::Status CheckComplete() const;

  uint64_t choices() const { return choices_.sent; }
  // Exact once the block's counts have all come. Until then, a few times what has come at most.
  BlockSize Guess(uint32_t block) const;

 private:
  struct Stream {
    std::string_view things;
    uint64_t declared = 0;  // by the header; 0 if unknown
    uint64_t counted = 0;   // by the stream before
    uint64_t sent = 0;
  };
  struct Tally {
    uint64_t choices = 0;
    uint64_t choices_sent = 0;
    uint64_t outcomes = 0;
  };

  absl::Status CountStates(std::span<const uint32_t> choice_counts);
  absl::Status CountChoices(std::span<const uint32_t> outcome_counts);

  Stream states_;
  Stream choices_;
  Stream outcomes_;
  std::vector<Tally> blocks_;
  size_t filling_ = 0;  // the first block that may lack choices
};

}  // namespace bellman
