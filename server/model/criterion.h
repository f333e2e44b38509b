#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellman {

// What a value means. Fields are those of the Criterion message.
struct Criterion {
  std::optional<double> discount = {};
  std::optional<uint32_t> horizon = {};
  bool average = false;
  std::string reach = {};
  std::string until = {};
  std::optional<bool> minimize = {};
  std::vector<double> final_values = {};

  // Solvers maximise sign() times the rewards.
  double sign() const { return minimize.value_or(false) ? -1.0 : 1.0; }

  bool operator==(const Criterion&) const = default;
};

}  // namespace bellman
