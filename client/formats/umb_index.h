// The index.json of a Unified Markov Binary file.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellman::formats {

struct UmbType {
  enum Kind : uint8_t { kDouble, kInt, kUint, kRational };
  Kind kind = kDouble;
  size_t bytes = 8;
};

struct UmbAnnotation {
  std::string id;    // Its folder.
  std::string name;  // What the user calls it.
  // For a reward: its type, or why it cannot be used.
  absl::StatusOr<UmbType> type;
};

struct UmbIndex {
  uint64_t states = 0;
  uint64_t choices = 0;
  uint64_t branches = 0;
  uint64_t actions = 0;
  bool is_pomdp = false;
  std::optional<UmbType> probability_type;  // None in a plain transition system.
  std::vector<UmbAnnotation> rewards;
  std::vector<UmbAnnotation> labels;
};

// Refuses, by name, what is not a discrete-time model with at most one player.
absl::StatusOr<UmbIndex> ParseUmbIndex(const std::string& text, const std::string& path);

}  // namespace bellman::formats
