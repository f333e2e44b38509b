// A model as callers give it. Each struct has the fields of the message of the same name.
// Spans and views need only outlive the call that they are passed to.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/criterion.h"
#include "server/model/grid.h"

namespace bellman {

// Asked for `bytes` more before memory grows; false refuses. The sum of the grants covers the peak,
// so it exceeds what the finished model holds. Unset grants all.
using ReserveMemory = std::function<bool(uint64_t bytes)>;

struct UploadHeader {
  Criterion criterion = {};
  uint32_t state_count = 0;
  uint64_t choice_count = 0;
  uint64_t outcome_count = 0;
  bool normalize = false;
  std::string source = {};
  std::optional<Grid> grid = {};
};

struct ChoiceChunk {
  std::span<const uint32_t> choice_counts = {};
  std::span<const uint32_t> outcome_counts = {};
  std::span<const double> choice_rewards = {};
  std::span<const uint32_t> actions = {};
  std::span<const uint32_t> choice_lines = {};
  std::span<const uint32_t> next_states = {};
  std::span<const double> probabilities = {};
  std::span<const double> outcome_rewards = {};
  std::span<const bool> terminated = {};
  std::span<const uint32_t> outcome_lines = {};
};

struct TableChunk {
  std::span<const uint32_t> states = {};
  std::span<const uint32_t> actions = {};
  std::span<const uint32_t> next_states = {};
  std::span<const double> probabilities = {};
  std::span<const double> rewards = {};
  std::span<const bool> terminated = {};
  std::span<const uint32_t> lines = {};
};

struct NameChunk {
  std::vector<std::string_view> states = {};
  std::vector<std::string_view> actions = {};
};

struct StateNumbers {
  std::span<const uint32_t> states = {};
  std::span<const double> values = {};
};

struct Label {
  std::string_view name = {};
  std::span<const uint32_t> states = {};
};

struct StateChunk {
  StateNumbers rewards = {};
  StateNumbers terminal_values = {};
  StateNumbers start = {};
  std::vector<Label> labels = {};
};

struct Transition {
  std::string_view state = {};
  std::string_view action = {};
  std::string_view next_state = {};
  double probability = 0;
  double reward = 0;
  bool terminated = false;
};

// The State message.
struct NamedState {
  std::string_view name = {};
  double reward = 0;
  double terminal_value = 0;
  double start_probability = 0;
  std::vector<std::string_view> labels = {};
};

// The Model message.
struct NamedModel {
  Criterion criterion = {};
  std::vector<Transition> transitions = {};
  std::vector<NamedState> states = {};
  std::optional<Grid> grid = {};
  bool normalize = false;
};

}  // namespace bellman
