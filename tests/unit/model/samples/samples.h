// Models for the tests of models, simulation and analysis.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/builder.h"
#include "server/model/policy_input.h"

namespace bellman::samples {

// The value, or an exception that fails the test with the status's message.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// A failure's message; "ok" for a success.
template <typename T>
std::string Message(const absl::StatusOr<T>& result) {
  return result.ok() ? "ok" : std::string(result.status().message());
}

struct Outcome {
  StateId next = 0;
  double probability = 1;
  double reward = 0;
  bool terminated = false;
};

// A model in the plainest form: each state's choices, by action.
struct Table {
  std::vector<std::map<uint32_t, std::vector<Outcome>>> states = {};
  std::map<StateId, double> terminal_values = {};
  std::map<std::string, std::vector<StateId>> labels = {};
  std::map<StateId, double> start = {};
};

// Adds a state for each row to `table`: with that one choice, or terminal if the row is empty.
Table ChainTable(const std::vector<std::vector<Outcome>>& rows, Table table = {});

// Uploads a table as compressed rows, with the outcomes in chunks of `chunk`.
absl::StatusOr<Model> Upload(const Table& table, UploadHeader header = {}, size_t chunk = 1 << 16,
                             ReserveMemory reserve = {});

// One to four outcomes, with chances in sixteenths and whole rewards, so that sums are exact.
std::vector<Outcome> RandomOutcomes(std::mt19937& random, StateId states);
// Up to three actions a state. Some states are terminal, and some have the label "goal".
Table RandomTable(std::mt19937& random, StateId states);
// Half of the states mix their actions.
Policy RandomPolicy(std::mt19937& random, const Model& model);

// The two worked examples.
Grid SlipperyGrid();
Grid RobotGrid();
Model GridModel(const Grid& grid, double discount);

// One arrow for each cell; any other character stands for none.
Policy Arrows(const Model& model, std::string_view arrows);
inline constexpr std::string_view kFixedPolicy = ">>>.^^.^^^>^^^^^";
inline constexpr std::string_view kStuckPolicy = ">>>.^^.^^^>^vvvv";

// A state's available choices as text, such as "go(2): b 0.5 pays 1, c 0.5 pays 3 ends; stay(0): a
// 1", with the expected reward in brackets. Otherwise "terminal VALUE", "dead end" or "wall".
std::string Describe(const Model& model, StateId state);
std::string Describe(const Model& model, std::string_view state);
// The same for every state.
std::vector<std::string> Describe(const Model& model);

}  // namespace bellman::samples
