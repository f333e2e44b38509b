// The sections of PRISM's explicit files, whether each is a file or all are in one .pexp.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "client/formats/name_table.h"
#include "client/formats/text_reader.h"
#include "client/formats/upload.h"

namespace bellman::formats {

// A line of a .tra or .trew file or, with only `state` and `value`, of a .srew file.
struct PrismEntry {
  uint32_t state = 0;
  uint32_t choice = 0;
  uint32_t target = 0;
  uint32_t line = 0;
  double value = 0;

  auto key() const { return std::tuple(state, choice, target); }
};

struct PrismRewardFile {
  std::string path;  // Empty if the structure has no such part.
  std::vector<PrismEntry> entries;
};

struct PrismRewards {
  std::string name;
  // Their entries are read only if the structure is wanted.
  PrismRewardFile of_states;
  PrismRewardFile of_branches;
};

struct PrismLabel {
  std::string name;
  std::vector<uint32_t> states;
};

// What the files list. Memory follows their length, not the sizes that they declare.
struct PrismModel {
  uint64_t states = 0;
  uint64_t choices = 0;
  bool is_chain = false;
  bool is_pomdp = false;
  std::vector<PrismEntry> branches;
  std::vector<uint32_t> branch_actions;  // In `actions`, for each branch.
  NameTable actions;
  std::vector<uint32_t> initial_states;
  std::vector<PrismLabel> labels;
  std::vector<PrismRewards> rewards;
};

enum class PrismFile : uint8_t { kTransitions, kLabels, kStateRewards, kBranchRewards };

// Adds a file to `model`, the transitions first. A reward file belongs to the last structure.
absl::Status ReadPrismFile(const std::string& path, PrismFile kind, PrismModel& model,
                           Upload& upload);

}  // namespace bellman::formats
