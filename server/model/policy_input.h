#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/model/model.h"
#include "server/model/policy.h"

namespace bellman {

struct PolicyEntry {
  std::string_view state = {};
  std::string_view action = {};
  std::optional<double> probability = {};
  uint32_t line = 0;
};

// Fields are those of the Policy message.
struct PolicyInput {
  std::vector<PolicyEntry> entries = {};
  std::span<const int32_t> positions = {};
  std::span<const uint32_t> states = {};
  std::span<const uint32_t> actions = {};
  std::span<const double> probabilities = {};
  std::string_view source = {};
};

// The policy, or all that is wrong with it. An empty input gives the only policy of a model in
// which no state has two actions.
absl::StatusOr<Policy> ResolvePolicy(const Model& model, const PolicyInput& input);

}  // namespace bellman
