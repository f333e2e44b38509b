#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bellman {

// Fields are those of the CellKind message.
struct CellKind {
  bool wall = false;
  bool start = false;
  double arrival_reward = 0;
  std::optional<double> terminal_value = {};
  std::string label = {};
  bool water = false;

  bool operator==(const CellKind&) const = default;
};

// Fields are those of the Grid message.
struct Grid {
  std::vector<std::string> rows = {};
  std::map<std::string, CellKind> legend = {};
  std::map<uint32_t, CellKind> cells = {};
  double slip = 0;
  double step_reward = 0;
  bool diagonals = false;

  bool operator==(const Grid&) const = default;
};

}  // namespace bellman
