#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "bellman/v1/model.pb.h"

namespace bellman::formats {

// Reads a table of state, action and an optional probability; a .csv or .npz result; or arrows.
// `grid` is the model's grid, which arrows need, or null if the model is not one.
absl::StatusOr<v1::Policy> ReadPolicy(const std::string& path, const v1::Grid* grid);

struct NamedValue {
  std::string state;
  double value = 0;
};

// Reads a table of state and value, such as a .csv result. No state comes twice.
absl::StatusOr<std::vector<NamedValue>> ReadStateValues(const std::string& path);

// Reads a reward for every choice: the `reward` or `R` array of an .npz, or one number a line.
absl::StatusOr<std::vector<double>> ReadRewards(const std::string& path);

}  // namespace bellman::formats
