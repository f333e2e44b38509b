#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/model/model.h"

namespace bellman {

// Fields are those of the ModelSummary message; its criterion is the model's default one.
struct ModelSummary {
  uint32_t state_count = 0;
  uint64_t choice_count = 0;
  uint64_t transition_count = 0;
  uint32_t terminal_count = 0;
  std::vector<std::string> terminal_states;
  uint64_t rescaled_row_count = 0;
  uint64_t unavailable_choice_count = 0;
  uint32_t dead_end_count = 0;
  std::vector<std::string> labels;
  bool has_start = false;
  uint64_t memory_bytes = 0;
  uint32_t grid_width = 0;
  uint32_t wall_count = 0;
};

// Takes time in proportion to the number of blocks.
ModelSummary Summarize(const Model& model);

}  // namespace bellman
