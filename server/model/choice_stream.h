#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <deque>
#include <vector>

#include "server/model/allowance.h"
#include "server/model/block_writer.h"
#include "server/model/input.h"
#include "server/model/parking.h"
#include "server/model/parts.h"
#include "server/model/stream_counts.h"

namespace bellman {

// Turns compressed rows, cut anywhere, into blocks. Outcomes are read where they arrive: only a
// row that is cut in two is copied first.
class ChoiceStream {
 public:
  ChoiceStream(const UploadHeader& header, Faults& faults, Allowance& allowance);

  absl::Status Add(const ChoiceChunk& chunk);

  // Fails if the streams are not complete. Otherwise sets the parts that hold choices.
  absl::Status Finish(ModelParts& parts);

  // After Finish(): for each block, the rounding in its rewards, as BlockWriter gives it.
  const std::vector<Buffer<double>>& slack() const { return slack_; }

 private:
  // The choices of one chunk, whose outcomes may come later.
  struct ChoiceColumns {
    Buffer<uint32_t> outcome_counts;
    Buffer<double> rewards;
    Buffer<uint32_t> actions;
    Buffer<uint32_t> lines;

    uint64_t MemoryBytes() const;
  };

  absl::Status Enqueue(const ChoiceChunk& chunk);
  void Consume(Outcomes outcomes);
  bool ConsumeChoices(Outcomes& outcomes);
  void EndState();
  void ExpectBlock();
  void CloseBlock();
  void StartSharing();

  const StateId state_count_;
  Faults& faults_;
  Allowance& allowance_;
  StreamCounts counts_;
  BlockWriter writer_;
  Parking parking_;

  std::deque<uint32_t> waiting_states_;  // choice counts, from the writer's state on
  std::deque<ChoiceColumns> waiting_choices_;
  size_t next_choice_ = 0;  // in the first of those
  OutcomeList cut_row_;
  uint32_t last_line_ = 0;

  std::vector<ModelBlock> blocks_;
  std::vector<Buffer<double>> slack_;

  RowTable shared_;
  RepeatSampler sampler_;
  bool sharing_ = false;
  size_t first_sampled_block_ = 0;
  uint32_t shared_entries_before_block_ = 0;
};

}  // namespace bellman
